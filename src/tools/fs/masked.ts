/** Results show a mask where a file holds one of Holdfast's secrets, so the model's idea of such a file is wrong. */
import { DISTINCTIVE_LENGTH, MASK, redact, safeCutIn } from "../../core/secrets.ts";
import { type Edit, type Replaced, replace } from "./replace.ts";

/** No UTF-8 file holds half of a surrogate pair, so such halves can stand in for secrets. */
const FIRST_STAND_IN = 0xdc00;
const STAND_IN = /\p{Surrogate}/gu;

function secretsIn(content: Buffer | string, secrets: readonly string[]): string[] {
  return secrets.filter((secret) => secret.length >= DISTINCTIVE_LENGTH && content.includes(secret));
}

function count(text: string, piece: string): number {
  return text.split(piece).length - 1;
}

/** Masks before the text is decoded or cut into pages, either of which could show a secret in disguise. */
export async function* masking(
  chunks: AsyncIterable<Buffer> | Buffer[],
  secrets: readonly string[],
): AsyncGenerator<Buffer> {
  const asBytes = secrets
    .filter((it) => it.length >= DISTINCTIVE_LENGTH)
    .map((it) => Buffer.from(it).toString("latin1"));
  if (asBytes.length === 0) return yield* chunks;
  let held = "";
  for await (const chunk of chunks) {
    const text = held + chunk.toString("latin1");
    const cut = safeCutIn(text, asBytes);
    held = text.slice(cut);
    yield Buffer.from(redact(text.slice(0, cut), asBytes), "latin1");
  }
  yield Buffer.from(redact(held, asBytes), "latin1");
}

export function masksSecret(before: Buffer, after: string, secrets: readonly string[]): boolean {
  const isLost = (secret: string): boolean => count(after, secret) < count(before.toString(), secret);
  return after.includes(MASK) && secretsIn(before, secrets).some(isLost);
}

/** Like `replace`, but nothing matches within a secret, and no mask is written beside one. */
export async function replaceAroundSecrets(text: string, edit: Edit, secrets: readonly string[]): Promise<Replaced> {
  const held = secretsIn(text, secrets).sort((a, b) => b.length - a.length);
  if (held.length === 0) return replace(text, edit);
  const hidden = held.reduce((rest, it, at) => rest.replaceAll(it, String.fromCharCode(FIRST_STAND_IN + at)), text);
  const oldText = edit.oldText.replace(STAND_IN, "\uFFFD");
  const newText = edit.newText.replace(STAND_IN, "\uFFFD");
  if (count(newText, MASK) > count(oldText, MASK) || (oldText.includes(MASK) && !hidden.includes(oldText))) {
    throw new Error(
      `${MASK} stands for a secret in this file, and is not its real text. Leave it out of oldText and newText, and edit the text before or after it.`,
    );
  }
  try {
    const replaced = await replace(hidden, { ...edit, oldText, newText });
    const shown = replaced.text.replace(STAND_IN, (it) => held[it.charCodeAt(0) - FIRST_STAND_IN] ?? it);
    return { ...replaced, text: shown };
  } catch (error) {
    throw new Error((error as Error).message.replace(STAND_IN, MASK));
  }
}
