import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { imageTypeOf } from "../../src/core/images.ts";
import { formatBytes, LIMITS } from "../../src/core/limits.ts";
import type { Attachment } from "../../src/core/protocol.ts";

const ATTACHED = /\n\n<attachment name=("(?:[^"\\\n]|\\["\\bfnrt]|\\u[\da-f]{4})*")>\n([\s\S]*?)\n<\/attachment>/g;

/** Rejects, with the remedy, what the gateway would refuse. */
export async function attachmentOf(file: File): Promise<Attachment> {
  const { name, size } = file;
  const start = new Uint8Array(await file.slice(0, 12).arrayBuffer());
  const mimeType = imageTypeOf(start);
  const limit = mimeType ? LIMITS.imageBytes : LIMITS.messageBytes;
  if (size > limit) throw new Error(`${name} is over ${formatBytes(limit)}. Put it in the workspace instead.`);
  if (mimeType) return { name, mimeType, data: await base64Of(file) };
  const text = textIn(await file.arrayBuffer());
  if (text !== undefined && !text.includes("\0")) return { name, text };
  throw new Error(
    `${name} is neither Unicode text nor a PNG, JPEG, GIF or WebP image. Convert it, or put it in the workspace.`,
  );
}

function textIn(bytes: ArrayBuffer): string | undefined {
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

function base64Of(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",").at(-1) ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

export function dataUrl({ mimeType, data }: { mimeType?: string; data: string }): string {
  return `data:${mimeType};base64,${data}`;
}

/** Parts a stored message into what was typed and the text files that came with it. */
export function splitMessage(text: string): { typed: string; files: { name: string; text: string }[] } {
  const files = [...text.matchAll(ATTACHED)].map(([, name = "", content = ""]) => ({
    name: name.slice(1, -1),
    text: content,
  }));
  return { typed: text.replace(ATTACHED, "").trim(), files };
}
