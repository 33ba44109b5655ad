/** A byte order mark stays in the text. It throws on bytes that are not UTF-8. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
}

/** The text without a byte order mark and with Unix line ends. */
export function plainText(saved: string): string {
  return saved.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
}
