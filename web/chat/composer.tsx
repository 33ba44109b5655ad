import { ArrowUp, FileText, ListEnd, Paperclip, Square, X } from "lucide";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { CHAT_COMMANDS } from "../../src/core/commands.ts";
import { firstClick } from "../parts/button.tsx";
import { Icon, IconButton } from "../parts/icon.tsx";
import { act } from "../shell/toasts.tsx";
import { dataUrl } from "./attachments.ts";
import { Draft } from "./draft.ts";
import { send } from "./outbox.ts";

/** On a touch screen Enter makes a new line, and focus would raise the keyboard. */
const touch = matchMedia("(pointer: coarse)");
/** Safari ends a composition before the key press that ended it, and marks that press only with this code. */
const INPUT_METHOD = 229;

interface Props {
  sessionKey: string;
  running: boolean;
  stoppable: boolean;
  children: ComponentChildren;
}

export function Composer({ sessionKey, running, stoppable, children }: Props): VNode {
  const draft = Draft.of(sessionKey);
  const [text, attachments] = [draft.text.value, draft.attachments.value];
  const field = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const empty = text.trim() === "" && attachments.length === 0;
  const commands = Object.entries(CHAT_COMMANDS).filter(([name]) => text !== "" && `/${name}`.startsWith(text));

  useLayoutEffect(() => {
    if (!touch.matches) field.current?.focus();
  }, []);

  function submit(steers: boolean): void {
    const [typed, attached] = [draft.text.value, draft.attachments.value];
    if (typed.trim() === "" && attached.length === 0) return;
    // The draft first gives up its room in the tab's storage.
    fill("", []);
    send(sessionKey, typed, { attachments: attached, ...(steers && { mode: "steer" }) });
  }
  function fill(...content: Parameters<Draft["set"]>): void {
    draft.set(...content);
    field.current?.focus();
  }
  function stop(): void {
    void act("turn.cancel", { sessionKey });
    field.current?.focus();
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.isComposing || event.keyCode === INPUT_METHOD) return;
    const { key, shiftKey, altKey, ctrlKey, metaKey } = event;
    if (key === "Escape" && stoppable) stop();
    else if (key === "Tab" && !shiftKey && commands[0]) fill(`/${commands[0][0]} `);
    else if (key === "Enter" && !shiftKey && (!touch.matches || ctrlKey || metaKey)) submit(running && !altKey);
    else return;
    event.preventDefault();
  }
  function onPaste(event: ClipboardEvent): void {
    const { files, types } = event.clipboardData ?? new DataTransfer();
    // Office programs offer a picture of the text as well.
    if (files.length === 0 || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    void draft.attach(files);
  }

  return (
    <div class="composer">
      {commands.length > 0 && (
        <ul class="commands" aria-label="Commands">
          {commands.map(([name, { takes, does }]) => (
            <li key={name}>
              <button type="button" class="place" onClick={() => fill(`/${name} `)}>
                <code>{`/${name} ${takes}`}</code> <span class="muted clip">{does}</span>
              </button>
            </li>
          ))}
        </ul>
      )}
      {attachments.length > 0 && (
        <ul class="attached" aria-label="Attachments">
          {attachments.map((attachment) => (
            <li key={attachment}>
              {"data" in attachment ? <img src={dataUrl(attachment)} alt="" /> : <Icon of={FileText} />}
              <span class="clip">{attachment.name}</span>
              <IconButton icon={X} label={`Remove ${attachment.name}`} onClick={() => draft.detach(attachment)} />
            </li>
          ))}
        </ul>
      )}
      <div class="growing" data-text={text.slice(0, 2000)}>
        <textarea
          ref={field}
          rows={1}
          dir="auto"
          aria-label="Message"
          placeholder={running ? "Steer the running turn…" : "Message, or / for commands"}
          value={text}
          onInput={({ currentTarget }) => draft.set(currentTarget.value)}
          onKeyDown={onKeyDown}
          onPaste={onPaste}
        />
      </div>
      <div class="composer-row">
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={({ currentTarget }) => {
            void draft.attach(currentTarget.files ?? []);
            currentTarget.value = "";
          }}
        />
        <IconButton icon={Paperclip} label="Attach files" onClick={() => picker.current?.click()} />
        {children}
        <span class="spacer" />
        {running && !empty && <IconButton icon={ListEnd} label="Send after this turn" onClick={() => submit(false)} />}
        {stoppable && <IconButton class="round stop" icon={Square} label="Stop" onClick={firstClick(stop)} />}
        {!(stoppable && empty) && (
          <IconButton
            class="round"
            icon={ArrowUp}
            label={running ? "Steer" : "Send"}
            disabled={empty}
            onClick={() => submit(running)}
          />
        )}
      </div>
    </div>
  );
}
