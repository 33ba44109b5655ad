/** The pieces that a conversation is drawn from. */
import { type Component, truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import type { Approval } from "../../core/approval.ts";
import { type Call, type CallResult, describeRequest, moreLines, resultLines, subjectOf } from "../describe.ts";
import { printable } from "../output.ts";
import { styles } from "./theme.ts";

const LONG_MESSAGE_LINES = 12;
const { accent, bad, bold, dim, good, warning } = styles;

/** Whether tool output, thoughts and long messages are shown whole. */
export interface Detail {
  whole: boolean;
}

/** Lines that are worked out again only when the width or the content changes. */
export class Block implements Component {
  readonly #draw: (width: number) => readonly string[];
  #drawn: { width: number; lines: readonly string[] } | undefined;

  constructor(draw: (width: number) => readonly string[]) {
    this.#draw = draw;
  }

  render(width: number): readonly string[] {
    if (this.#drawn?.width !== width) this.#drawn = { width, lines: this.#draw(width).map((line) => fit(line, width)) };
    return this.#drawn.lines;
  }

  invalidate(): void {
    this.#drawn = undefined;
  }
}

export function fit(line: string, width: number): string {
  return visibleWidth(line) > width ? truncateToWidth(line, width, "…") : line;
}

/** Wraps text beside a margin, which is `first` on the first line and `rest` on the others. */
export function hanging(text: string, width: number, first = "", rest = " ".repeat(visibleWidth(first))): string[] {
  const lines = wrapTextWithAnsi(text.replaceAll("\t", "   "), Math.max(2, width - visibleWidth(first)));
  return lines.map((line, at) => (at === 0 ? first : rest) + line);
}

export function noticeBlock(text: string, paint = warning): Block {
  return new Block((width) => ["", ...hanging(paint(printable(text)), width)]);
}

export function messageBlock(text: string, detail: Detail, fromAgent = false): Block {
  return new Block((width) => {
    const lines = text.trim().split("\n");
    const shown = detail.whole ? lines : lines.slice(0, LONG_MESSAGE_LINES).map((line) => clip(line, 2000));
    const rest = moreLines(lines.length - shown.length).map((line) => dim(`  ${line}`));
    return [
      "",
      ...hanging((fromAgent ? dim : bold)(printable(shown.join("\n"))), width, accent(fromAgent ? "↩ " : "› ")),
      ...rest,
    ];
  });
}

function clip(line: string, length: number): string {
  return line.length > length ? `${line.slice(0, length)}…` : line;
}

/** An approval shows all of what it asks for, however long. */
export function approvalBlock(approval: Approval): Block {
  const margin = warning("│ ");
  return new Block((width) => [
    "",
    ...hanging(warning(printable(describeRequest(approval))), width),
    ...hanging(printable(approval.preview).trimEnd(), width, margin, margin),
  ]);
}

export class CallBlock extends Block {
  readonly name: string;
  readonly #outcome: { result?: CallResult };

  constructor(call: Call, detail: Detail) {
    const outcome: { result?: CallResult } = {};
    super((width) => {
      const { result } = outcome;
      const mark = (result ? (result.isError ? bad : good) : dim)("●");
      const lines = result ? resultLines(call.name, result, styles, detail.whole) : [];
      const wrapped = detail.whole || result?.isError;
      const below = lines.flatMap((line) =>
        wrapped ? hanging(line, width, "  ") : `  ${line.replaceAll("\t", "   ")}`,
      );
      return ["", `${mark} ${bold(printable(call.name))} ${subjectOf(call)}`, ...below];
    });
    this.name = call.name;
    this.#outcome = outcome;
  }

  finish(result: CallResult): void {
    this.#outcome.result = result;
    this.invalidate();
  }
}
