import { type Signal, signal } from "@preact/signals";
import type { Attachment } from "../../src/core/protocol.ts";
import { complain } from "../shell/toasts.tsx";
import { attachmentOf } from "./attachments.ts";
import { keep } from "./keep.ts";

const drafts = new Map<string, Draft>();

/** What is typed in a session and not yet sent. It outlasts a reload. */
export class Draft {
  readonly text: Signal<string>;
  readonly attachments: Signal<Attachment[]>;

  private constructor(sessionKey: string) {
    const [stored, attached] = [`holdfast.draft.${sessionKey}`, `holdfast.attached.${sessionKey}`];
    this.text = signal(sessionStorage.getItem(stored) ?? "");
    this.text.subscribe((text) => keep(stored, text));
    this.attachments = signal(JSON.parse(sessionStorage.getItem(attached) ?? "[]"));
    this.attachments.subscribe((files) => keep(attached, files.length > 0 ? JSON.stringify(files) : ""));
  }

  static of(sessionKey: string): Draft {
    const draft = drafts.get(sessionKey) ?? new Draft(sessionKey);
    drafts.set(sessionKey, draft);
    return draft;
  }

  set(text: string, attachments = this.attachments.value): void {
    this.text.value = text;
    this.attachments.value = attachments;
  }

  async attach(files: Iterable<File>): Promise<void> {
    for (const file of [...files]) {
      const attachment = await attachmentOf(file).catch(complain);
      if (attachment) this.attachments.value = [...this.attachments.value, attachment];
    }
  }

  detach(attachment: Attachment): void {
    this.attachments.value = this.attachments.value.filter((other) => other !== attachment);
  }
}
