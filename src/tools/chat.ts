import { open } from "node:fs/promises";
import { basename } from "node:path";
import { obj, opt, type Static, str } from "@earendil-works/pi-schema";
import type { Config } from "../core/config.ts";
import type { Effect } from "../core/effects.ts";
import { formatBytes, LIMITS } from "../core/limits.ts";
import type { Post } from "../core/post.ts";
import { DISTINCTIVE_LENGTH } from "../core/secrets.ts";
import type { Tool } from "../core/tool.ts";
import { explain } from "./fs/errors.ts";
import { READ_FLAGS } from "./fs/open.ts";
import { judgedPath, pathToJudge } from "./real-path.ts";

const schema = obj({
  text: opt(str({ description: "The message, or the file's caption" })),
  path: opt(str({ description: "A file or image" })),
  to: opt(str({ description: "A channel, for the owner there, or channel:id; default: this chat" })),
});

export function chatTool(config: () => Pick<Config, "secrets">, post: Post): Tool<Static<typeof schema>> {
  return {
    name: "chat.send",
    description: "Send a file or an extra message in a chat app. Your answer needs no call.",
    inputSchema: schema,
    offered: post.isOpen,
    async effects(params, context) {
      const { route, isAnotherPerson } = await post.recipient(params.to, context);
      const sessionKey = `${route.channel}:${route.address.replace(/^@/, "")}`;
      const effects: Effect[] = [{ kind: "message", sessionKey, toAnotherPerson: isAnotherPerson }];
      if (params.path) effects.push({ kind: "read", path: await pathToJudge(params, params.path, context) });
      return effects;
    },
    async handler(params, context) {
      const { text = "", to } = params;
      if (!params.path && text.trim() === "") throw new Error("Give text, path or both.");
      const path = params.path && (await judgedPath(params, params.path, context));
      const file = path
        ? { name: basename(path).replace(/[\p{Cc}";]/gu, "_"), data: await contentOf(path, config().secrets) }
        : undefined;
      const { route } = await post.recipient(to, context);
      await post.send(route, context.sessionKey, text, file);
      return { content: `Queued for ${route.channel}.` };
    },
  };
}

async function contentOf(path: string, secrets: readonly string[]): Promise<Buffer> {
  const handle = await open(path, READ_FLAGS).catch((error: unknown) => Promise.reject(explain(error, path)));
  try {
    const stats = await handle.stat();
    if (!stats.isFile() || stats.size === 0) throw new Error(`${path} is not a file with something in it.`);
    if (stats.size > LIMITS.messageBytes) throw new Error(`${path} is over ${formatBytes(LIMITS.messageBytes)}.`);
    const data = await handle.readFile();
    if (secrets.some((secret) => secret.length >= DISTINCTIVE_LENGTH && data.includes(secret)))
      throw new Error(`${path} holds one of Holdfast's secrets, so it is not sent.`);
    return data;
  } finally {
    await handle.close();
  }
}
