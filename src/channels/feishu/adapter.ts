import { hash } from "node:crypto";
import { type ChatAdapter, type ChatSupplies, failureOf, type OutgoingFile } from "../../core/chat.ts";
import { newId } from "../../core/ids.ts";
import { Feishu, type FeishuSettings, messagePath, Refused } from "./api.ts";
import { HISTORY_SCOPES, SCOPES } from "./manifest.ts";
import { cardOf, markup } from "./markup.ts";
import { holdConnection } from "./socket.ts";

/** A card may have 30 KB, after Feishu has expanded its styles. */
const CARD_BYTES = 20_000;
const IMAGE_BYTES = 10_000_000;
const NO_THREADS_HERE = 230071;
const ACTIVE = 2;
const GRANTED = 1;

export function createAdapter(settings: FeishuSettings, supplies: ChatSupplies): ChatAdapter {
  const feishu = new Feishu(settings, supplies);
  const reactions = new Map<string, string>();

  async function post(address: string, key: string, msg_type: string, content: object): Promise<string> {
    const [chat = "", thread] = address.split("/");
    const message = { msg_type, content: JSON.stringify(content), uuid: hash("sha1", key) };
    const send = async (path: string, more: object): Promise<string> =>
      (await feishu.call<{ data: { message_id: string } }>("POST", path, { ...message, ...more })).data.message_id;
    const kind = chat.startsWith("ou_") ? "open_id" : "chat_id";
    if (!thread) return send(`/im/v1/messages?receive_id_type=${kind}`, { receive_id: chat });
    const reply = `${messagePath(thread)}/reply`;
    return send(reply, { reply_in_thread: true }).catch((error) =>
      error instanceof Refused && error.code === NO_THREADS_HERE ? send(reply, {}) : Promise.reject(error),
    );
  }

  /** Gives the key that a message shows the upload by. */
  async function upload(kind: "image" | "file", { name, data }: OutgoingFile): Promise<object> {
    const form = new FormData();
    const fields = kind === "image" ? { image_type: "message" } : { file_type: "stream", file_name: name };
    for (const [field, value] of Object.entries(fields)) form.set(field, value);
    form.set(kind, new Blob([data]), name);
    return (await feishu.call<{ data: object }>("POST", `/im/v1/${kind}s`, form)).data;
  }

  async function missingScopes(): Promise<string[]> {
    type Listed = { data: { scopes: { scope_name: string; grant_status: number }[] } };
    try {
      const { scopes } = (await feishu.call<Listed>("GET", "/application/v6/scopes")).data;
      const granted = scopes.filter((it) => it.grant_status === GRANTED).map((it) => it.scope_name);
      return [...SCOPES, ...HISTORY_SCOPES].filter((name) => !granted.includes(name));
    } catch (error) {
      if (failureOf(error) === "refused") return [];
      throw error;
    }
  }

  return {
    markup,
    hasButtons: true,
    dropsRepeats: true,
    // The card is JSON within JSON.
    fits: (text) => Buffer.byteLength(JSON.stringify(JSON.stringify(text))) <= CARD_BYTES,
    receive: (host) => holdConnection(feishu, host),
    send: (address, message) => post(address, message.key, "interactive", cardOf(message)),

    async edit(_, id, message) {
      await feishu.call("PATCH", messagePath(id), { content: JSON.stringify(cardOf(message, true)) });
    },

    /** Bots have no typing sign here, so the message gets the reaction of that name meanwhile. */
    async typing(_, { messageId, active }) {
      const [path, shown] = [`${messagePath(messageId)}/reactions`, reactions.get(messageId)];
      if (active && !shown) {
        const reaction = { reaction_type: { emoji_type: "Typing" } };
        const { data } = await feishu.call<{ data: { reaction_id: string } }>("POST", path, reaction);
        reactions.set(messageId, data.reaction_id);
      } else if (!active && shown) {
        reactions.delete(messageId);
        await feishu.call("DELETE", `${path}/${encodeURIComponent(shown)}`);
      }
    },

    async sendFile(address, file) {
      const kind = file.imageType && file.data.length <= IMAGE_BYTES ? "image" : "file";
      await post(address, file.key, kind, await upload(kind, file));
    },

    async openThread(address, title) {
      const [chat, key] = [address.replace(/\/.*/, ""), newId("msg")];
      const card = cardOf({ key, text: markup.escape(title), plain: true });
      return `${chat}/${await post(chat, key, "interactive", card)}`;
    },

    async diagnose() {
      const { app_name: name, activate_status: status = ACTIVE } = await feishu.bot();
      if (status !== ACTIVE) throw new Error("The app is not active. Release a version, and have an admin approve it.");
      const missing = await missingScopes();
      if (missing.length === 0) return `Signed in as ${name}.`;
      if (missing.every((scope) => HISTORY_SCOPES.includes(scope)))
        return `Signed in as ${name}. Without ${missing.join(" and ")}, mentions in groups are lost in a pause of over seven hours.`;
      const deaf = missing.some((scope) => scope.endsWith("_msg:readonly")) ? "The bot can send but not receive. " : "";
      throw new Error(`${deaf}It lacks the scopes ${missing.join(", ")}. Add them, and release a new version.`);
    },
  };
}
