import { isUtf8 } from "node:buffer";
import { formatBytes } from "../../core/limits.ts";
import { notUtf8Note, type Transcoder, toUtf8, trimPartialEnd, trimPartialStart, withNotes } from "../text.ts";

const AGAIN = "If it is safe to repeat, run the command";

/** A command's unread output in a fixed amount of memory: how it began and how it ends. */
export class Output {
  readonly #transcode: Transcoder;
  readonly #kept: Buffer;
  readonly #headBytes: number;
  readonly #wholeBytes: number;
  /** Up to `wholeBytes` of its start, with nothing left out. It is made once `#kept` overflows. */
  #start: Buffer | undefined;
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
    const start = this.#start?.subarray(0, this.#total);
    if (!start) return undefined;
    const rest = this.#total - start.length;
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
    const loss = this.#dropped > 0 && this.#total > this.#wholeBytes && lossNote(this.#wholeBytes);
    this.#length = all.copy(this.#kept, 0, whole.length);
    this.#dropped = 0;
    return withNotes(text, loss, !readable && notUtf8Note("The output", AGAIN));
  }

  get #total(): number {
    return this.#length + this.#dropped;
  }

  #keep(bytes: Buffer): void {
    const fitted = bytes.copy(this.#kept, this.#length);
    this.#length += fitted;
    const overflow = bytes.subarray(fitted);
    if (overflow.length === 0) return;
    if (this.#total < this.#wholeBytes) {
      this.#start ??= Buffer.concat([this.#kept], this.#wholeBytes);
      overflow.copy(this.#start, this.#total);
    }
    const tail = this.#kept.subarray(this.#headBytes);
    const newest = overflow.subarray(-tail.length);
    tail.copyWithin(0, newest.length);
    newest.copy(tail, tail.length - newest.length);
    this.#dropped += overflow.length;
  }
}

function lossNote(savedBytes: number): string {
  const lost = savedBytes > 0 ? `What was left out after the first ${formatBytes(savedBytes)}` : "What was left out";
  return `[${lost} was not saved. ${AGAIN} again with its output sent to a file, and use fs_search or fs_read on that.]`;
}
