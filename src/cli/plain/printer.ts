import { type Approval, describeGrant } from "../../core/approval.ts";
import type { AgentEvent } from "../../core/events.ts";
import { type Call, describeEnding, describeRequest, resultLines, subjectOf } from "../describe.ts";
import { printable, write } from "../output.ts";
import { stylesFor } from "../style.ts";

export interface Printer {
  event(event: AgentEvent): void;
  approval(approval: Approval): void;
}

const styles = stylesFor(process.stderr);
const aside = (...lines: string[]): void => void process.stderr.write(`${lines.join("\n")}\n`);

/** One run as plain text: the answer on stdout, and what the agent does on stderr. */
export class TextPrinter implements Printer {
  readonly #write: (text: string) => void;
  /** A pipe cannot take text back, so it gets each step's text only once that is whole. */
  readonly #live: boolean;
  readonly #calls = new Map<string, Call>();
  #headed: Call | undefined;
  #text = "";

  constructor(answerTo: "stdout" | "stderr" = "stdout") {
    this.#write = answerTo === "stdout" ? write : (text) => process.stderr.write(printable(text));
    this.#live = process[answerTo].isTTY;
  }

  event(event: AgentEvent): void {
    if (event.type === "text_delta") {
      if (event.stream === "thought") return;
      this.#text += event.text;
      if (this.#live) this.#write(event.text);
      return;
    }
    const discarded = event.type === "status" && event.code === "discard";
    if (discarded && !(this.#live && this.#text)) this.#text = "";
    else {
      this.#finishText();
      this.#tell(event);
    }
  }

  approval(approval: Approval): void {
    const { preview, grant } = approval;
    const lines = printable(preview).trimEnd().split("\n");
    aside(styles.warning(printable(describeRequest(approval))), ...lines.map((line) => `  │ ${line}`));
    aside(styles.dim(printable(`Always would allow: ${describeGrant(grant)}`)));
  }

  #finishText(): void {
    if (this.#text) this.#write((this.#live ? "" : this.#text) + (this.#text.endsWith("\n") ? "" : "\n"));
    this.#text = "";
  }

  #head(mark: string, call: Call): void {
    this.#headed = call;
    aside(`${styles.accent(mark)} ${styles.bold(printable(call.name))} ${subjectOf(call)}`);
  }

  #tell(event: AgentEvent): void {
    if (event.type === "tool_call") {
      this.#calls.set(event.id, event);
      this.#head("●", event);
    } else if (event.type === "tool_result") {
      const call = this.#calls.get(event.id);
      // Of several calls at once, each is named again above its result.
      if (call && call !== this.#headed) this.#head("↳", call);
      const lines = resultLines(call?.name ?? "", event, styles);
      aside(...lines.map((line) => `  ${line.length > 400 ? `${line.slice(0, 300)}…${line.slice(-80)}` : line}`));
    } else if (event.type === "status" && event.code === "results") this.#write(`${event.text}\n`);
    else if (event.type === "status" && event.used === undefined) aside(styles.warning(printable(event.text)));
    else if (event.type === "error") aside(styles.bad(printable(event.message)));
    else if (event.type === "done") {
      const ending = describeEnding(event);
      if (ending) aside(styles.warning(ending));
    }
  }
}

/** One event a line. An approval is a `status`, so that every line is one of the seven kinds. */
export class JsonPrinter implements Printer {
  event(event: AgentEvent & { approval?: Approval }): void {
    write(`${JSON.stringify(event)}\n`);
  }

  approval(approval: Approval): void {
    this.event({ type: "status", code: "approval", text: `${approval.tool} needs approval.`, approval });
    new TextPrinter().approval(approval);
  }
}
