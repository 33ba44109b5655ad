import { isUtf8 } from "node:buffer";
import { HoldfastError } from "../core/errors.ts";
import { imageTypeOf } from "../core/images.ts";
import { formatBytes, LIMITS } from "../core/limits.ts";
import { attachedText, type ContentBlock, textBlock } from "../core/messages.ts";
import type { Attachment } from "../core/protocol.ts";

/** A message as the model will see it. What could not be shown to a model is refused before it is accepted. */
export function contentOf(text: string, attachments: readonly Attachment[] = []): ContentBlock[] {
  if (attachments.some((attachment) => "text" in attachment === "data" in attachment)) {
    throw new HoldfastError("invalid_request", "An attachment needs either `text` or base64 `data`.");
  }
  checkSize(text, attachments);
  const said = text.trim() === "" ? [] : [textBlock(text)];
  if (said.length + attachments.length === 0) throw new HoldfastError("invalid_request", "The message is empty.");
  return [...said, ...attachments.map((attachment, index) => blockOf(attachment, attachment.name ?? `${index + 1}`))];
}

function checkSize(text: string, attachments: readonly Attachment[]): void {
  if (attachments.length > LIMITS.attachmentsPerMessage) {
    throw new HoldfastError(
      "too_large",
      `A message takes at most ${LIMITS.attachmentsPerMessage} attachments. Send fewer.`,
    );
  }
  let bytes = Buffer.byteLength(text);
  for (const item of attachments)
    bytes += "text" in item ? Buffer.byteLength(item.text) : Buffer.byteLength(item.data, "base64");
  if (bytes <= LIMITS.messageBytes) return;
  const sizes = `${formatBytes(bytes)}, and the limit is ${formatBytes(LIMITS.messageBytes)}`;
  throw new HoldfastError("too_large", `The message is ${sizes}. Put large files in the workspace instead.`);
}

function blockOf(attachment: Attachment, name: string): ContentBlock {
  if ("text" in attachment) return attachedText(name, attachment.text);
  const refuse = (problem: string): HoldfastError =>
    new HoldfastError("invalid_request", `The attachment ${name} ${problem}`);
  if (/[^\w+/=\s-]/.test(attachment.data))
    throw refuse("is not base64. Send bytes as base64 in `data`, or text in `text`.");
  const bytes = Buffer.from(attachment.data, "base64");
  const mimeType = imageTypeOf(bytes);
  if (mimeType && bytes.length > LIMITS.imageBytes) {
    throw new HoldfastError("too_large", `The image ${name} is over ${formatBytes(LIMITS.imageBytes)}. Scale it down.`);
  }
  if (mimeType) return { type: "image", mimeType, data: bytes.toString("base64") };
  if (isUtf8(bytes) && !bytes.includes(0)) return attachedText(name, new TextDecoder().decode(bytes));
  throw refuse("is neither UTF-8 text nor a PNG, JPEG, GIF or WebP image. Convert it, or put it in the workspace.");
}
