import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { timed } from "../../timing.ts";
import { answered } from "../../turns.ts";
import { check, type Trial } from "./trial.ts";

const MINUTES_A_DAY = 1440;

export async function manySessions(trial: Trial): Promise<void> {
  const { chat, size } = trial;
  const sessionKey = "copy-1";
  await trial.step("The first turn", () => answered(chat.ask("first", "hi")));
  await trial.method("session.search", { query: "word7" }, ", which indexes the whole store first");
  await trial.step("A turn in a new session", () => answered(chat.ask("new", "hi")));
  check((await trial.method("session.search", { query: "topic7 detail" })).hits.length === 20, "20 hits");
  await trial.method("session.search", { query: "the a and" }, ", words that are in every message");
  await trial.method("session.search", { query: "the", sessionKey }, ", such a word in one old session");
  await trial.method("session.list", {});
  await trial.method("session.list", { offset: size.sessions - 1000 }, ", the last page");
  await trial.method("session.ensure", { sessionKey: "ensured" });
  await trial.method("session.waiting", { sessionKey });
  await trial.method("session.subagents", { sessionKey });
  await trial.method("session.images", { sessionKey, cursor: "1" });
  await trial.method("turn.cancel", { sessionKey });
  await trial.method("session.delete", { sessionKey });
  await trial.method("usage.get", {});
  await trial.method("usage.get", { by: ["session"] }, ", by session");
  await trial.command("usage", "--by", "day");
  await trial.command("session list");
  await trial.command("session list", "--all");
  await trial.command("session search", "topic7");
  await trial.command("agent run", "hi");
  for (const [session, note] of [
    ["copy-2", ""],
    ["copy-1000", ", for a guest"],
  ] as const) {
    await trial.tool({ name: "sessions_list", args: {} }, /this session/, { session, note });
    await trial.tool({ name: "sessions_search", args: { query: "detail" } }, /#\d+/, { session, note });
  }
  await trial.tool({ name: "sessions_send", args: { sessionKey: "copy-3", text: "hi" } }, /Queued/);
}

/** It ends the gateway. */
export async function upkeep(trial: Trial): Promise<void> {
  const { home, size } = trial;
  const [first, second] = [join(home.workspace, "first.db"), join(home.workspace, "second.db")];
  await trial.method("doctor.run", {});
  await trial.command("doctor");
  await trial.method("store.backup", { path: first });
  await trial.command("store backup", second);
  await trial.method("store.restore", { path: first });
  await trial.command("store restore", second);
  await trial.method("session.search", { query: "word7" }, ", after a restore");
  await trial.last("gateway stop", () => home.command(["gateway", "stop"]));

  const sessionDays = Math.floor((0.97 * size.sessions) / MINUTES_A_DAY);
  const expired = size.sessions - sessionDays * MINUTES_A_DAY;
  home.configure({ retention: { sessionDays } });
  await trial.start(", with retention");
  const lastToGo = { sessionKey: `copy-${sessionDays * MINUTES_A_DAY + 1}` };
  await trial.step(`Retention deletes ${expired} sessions`, async () => {
    while (await trial.chat.request("session.get", lastToGo).catch(unlessMissing)) await sleep(20);
  });
  await trial.last("gateway.stop", () =>
    timed(() => trial.chat.request("gateway.stop", {}).then(() => trial.server.process.succeeds())),
  );
}

function unlessMissing(error: Error): void {
  if (!error.message.startsWith("There is no session")) throw error;
}
