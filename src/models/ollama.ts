/** Ollama's window is its own setting, as little as 4,096 tokens, and it cuts a longer request without a word. */
import { formatModelRef, ModelError } from "../core/model.ts";
import { get } from "./probe.ts";
import type { Target } from "./target.ts";

/** After an answer, when the model is loaded. Throws if the request was cut, and gives a warning if a later one may be. */
export async function checkWindow(target: Target, promptTokens: number): Promise<string | undefined> {
  const { ref, model } = target;
  const window = await loadedWindow(target);
  if (!window || window >= model.contextWindow) return undefined;
  const cause = `Ollama gives ${formatModelRef(ref)} only ${window} tokens, though contextWindow is ${model.contextWindow}`;
  const remedy =
    `Start Ollama with OLLAMA_CONTEXT_LENGTH=${model.contextWindow}, ` +
    `or set contextWindow: ${window} for "${ref.model}" under providers.${ref.provider}.models.`;
  if (promptTokens < window) return `${cause}, so a longer conversation will fail. ${remedy}`;
  throw new ModelError("unusable", `${cause}, so it could not read all of this conversation. ${remedy}`);
}

async function loadedWindow(target: Target): Promise<number | undefined> {
  const { body = "" } = await get(target, "/../api/ps");
  const names = [target.ref.model, `${target.ref.model}:latest`].map((name) => name.toLowerCase());
  try {
    const { models } = JSON.parse(body) as { models: { name: string; context_length?: number }[] };
    return models.find(({ name }) => names.includes(name.toLowerCase()))?.context_length;
  } catch {
    // A proxy may pass on only /v1.
    return undefined;
  }
}
