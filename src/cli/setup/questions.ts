import { autocomplete, log, password, select, text } from "@clack/prompts";
import { type Choice, choiceOf, fixedKeyIn, hasKey, OWN_SERVER } from "../../bootstrap/setup.ts";
import { catalogue, describeProvider } from "../../bootstrap.ts";
import { type Config, type ProviderConfig, WIRE_APIS } from "../../core/config.ts";
import type { ModelChoice } from "../../core/page.ts";

export const ON_STDERR = { output: process.stderr };

const FAMILIAR = { anthropic: "Anthropic", openai: "OpenAI", google: "Google Gemini", openrouter: "OpenRouter" };
const ANOTHER = "";

export class Cancelled extends Error {}

export function answered<Answer>(answer: Answer): Exclude<Answer, symbol> {
  if (typeof answer === "symbol") throw new Cancelled();
  return answer as Exclude<Answer, symbol>;
}

/** `earlier` is a choice that did not work, whose answers are offered again. */
export async function chooseModel(config: Config, earlier?: Choice): Promise<Choice> {
  const provider = await chooseProvider(earlier?.server ? OWN_SERVER : earlier?.ref.provider);
  if (provider === OWN_SERVER) return choiceOf(config, await describeOwnServer(earlier?.server));

  const key = await askForKey(provider, config);
  const { models } = await describeProvider(provider);
  const options = models.map(({ id, name }) => ({ value: id, label: id, hint: name }));
  return choiceOf(config, { provider, model: await search("Which model? Type to search.", options), key });
}

async function chooseProvider(initialValue: string | undefined): Promise<string> {
  const options = [
    ...Object.entries(FAMILIAR).map(([value, label]) => ({ value, label })),
    { value: OWN_SERVER, label: "A server of my own", hint: "Ollama, llama.cpp, vLLM or any compatible one" },
    { value: ANOTHER, label: "Another provider", hint: "DeepSeek, Qwen, Mistral, xAI and more" },
  ];
  const chosen = answered(await select({ message: "Where does the model run?", options, initialValue, ...ON_STDERR }));
  if (chosen !== ANOTHER) return chosen;
  return search(
    "Which provider? Type to search.",
    catalogue.ids.map((value) => ({ value, label: value })),
  );
}

async function search(message: string, options: { value: string; label: string }[]): Promise<string> {
  const validate = (value: unknown): string | undefined => (value ? undefined : "Choose one from the list.");
  return answered(await autocomplete({ message, options, maxItems: 8, validate, ...ON_STDERR }));
}

async function askForKey(provider: string, config: Config): Promise<string | undefined> {
  const given = fixedKeyIn(config, provider, process.env);
  if (given) {
    log.info(`Using the key in ${given}.`, ON_STDERR);
    return undefined;
  }
  const [variable] = catalogue.keyVariables(provider);
  const stored = hasKey(config, provider);
  return askSecret(`Paste your key (${variable})${stored ? ", or keep the stored one with Enter" : ""}`, !stored);
}

async function describeOwnServer(known: ProviderConfig = {}): Promise<ModelChoice> {
  const [model] = known.models ?? [];
  const baseUrl = await askText("Its address", known.baseUrl ?? "http://127.0.0.1:11434/v1", (url) =>
    /^https?:\/\/\S+$/i.test(url) && URL.canParse(url) ? undefined : "Start it with http:// or https://.",
  );
  const options = WIRE_APIS.map((value) => ({ value, hint: value === WIRE_APIS[0] ? "most servers" : undefined }));
  const api = answered(await select({ message: "Its format", options, initialValue: known.api, ...ON_STDERR }));
  const key = await askSecret("Its key, or Enter if it needs none", false);
  const id = await askText("The model's name there", model?.id ?? "", (name) => (name ? undefined : "It needs one."));
  const window = await askText("Its context window, in tokens", String(model?.contextWindow ?? 32_768), (tokens) =>
    /^[1-9]\d{2,8}$/.test(tokens) ? undefined : "Give a whole number, such as 32768.",
  );
  return { model: id, server: { api, baseUrl, contextWindow: Number(window) }, key };
}

export async function askText(
  message: string,
  usual: string,
  check: (typed: string) => string | undefined,
): Promise<string> {
  const validate = (typed = ""): string | undefined => check(typed.trim() || usual);
  return (
    answered(await text({ message, placeholder: usual, defaultValue: usual, validate, ...ON_STDERR })).trim() || usual
  );
}

async function askSecret(message: string, required: boolean): Promise<string> {
  const validate = (typed = ""): string | undefined => (required && !typed.trim() ? "It needs one." : undefined);
  return (answered(await password({ message, validate, ...ON_STDERR })) ?? "").trim();
}
