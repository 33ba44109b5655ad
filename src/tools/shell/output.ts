import { isUtf8 } from "node:buffer";
import { formatBytes } from "../../core/limits.ts";
import { notUtf8Note, type Transcoder, toUtf8, trimPartialEnd, trimPartialStart, withNotes } from "../text.ts";

/** A command's unread output in a fixed amount of memory: how it began and how it ends. */
export class Output {
  readonly #transcode: Transcoder;
  readonly #kept: Buffer;
  readonly #headBytes: number;
  /** Up to `wholeBytes` of its start, with nothing left out. */
  readonly #start: Buffer[] = [];
  readonly #wholeBytes: number;
  #length = 0;
  #dropped = 0;

  constructor(maxBytes: number, encoding?: string, wholeBytes = 0) {
    this.#wholeBytes = wholeBytes;
    this.#transcode = toUtf8(encoding);
    this.#kept = Buffer.allocUnsafe(maxBytes);
    this.#headBytes = Math.floor(maxBytes / 3);
  }

  add(chunk: Buffer): void {
    this.#keep(this.#transcode(chunk));
  }

  /** For a finished command whose output `take` would cut. */
  whole(): string | undefined {
    if (this.#dropped === 0 || this.#start.length === 0) return undefined;
    const start = Buffer.concat(this.#start);
    const rest = this.#length + this.#dropped - start.length;
    return trimPartialEnd(start).toString() + (rest > 0 ? `\n[${formatBytes(rest)} more were not kept.]` : "");
  }

  /** What came since the last call. While more may come, half a character waits for its other half. */
  take({ last }: { last: boolean }): string {
    if (last) this.#keep(this.#transcode());
    const all = this.#kept.subarray(0, this.#length);
    const whole = last ? all : trimPartialEnd(all);
    const parts = this.#dropped
      ? [trimPartialEnd(whole.subarray(0, this.#headBytes)), trimPartialStart(whole.subarray(this.#headBytes))]
      : [whole];
    const text = parts.join(`\n[${formatBytes(this.#dropped)} of output left out]\n`);
    const readable = parts.every((part) => isUtf8(part));
    this.#length = all.copy(this.#kept, 0, whole.length);
    this.#dropped = 0;
    return withNotes(text, !readable && notUtf8Note("The output", "If it is safe to repeat, run the command"));
  }

  #keep(bytes: Buffer): void {
    if (this.#length + this.#dropped < this.#wholeBytes) this.#start.push(bytes);
    const fitted = bytes.copy(this.#kept, this.#length);
    this.#length += fitted;
    const overflow = bytes.subarray(fitted);
    if (overflow.length === 0) return;
    const tail = this.#kept.subarray(this.#headBytes);
    const newest = overflow.subarray(-tail.length);
    tail.copyWithin(0, newest.length);
    newest.copy(tail, tail.length - newest.length);
    this.#dropped += overflow.length;
  }
}
