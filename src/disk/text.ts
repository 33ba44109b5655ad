/** UTF-8, or UTF-16 by its byte order mark, which stays in the text. It throws on bytes that are neither. */
export function decodeText(bytes: Buffer): string {
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)] ?? "utf-8";
  return new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes);
}

/** The text without a byte order mark and with Unix line ends. */
export function plainText(saved: string): string {
  return saved.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
}
