import { repeat } from "../../timing.ts";
import { answered } from "../../turns.ts";
import { check, type Trial } from "./trial.ts";

const LARGE_MESSAGES = 20;

export async function longSession(trial: Trial): Promise<void> {
  const { chat, model } = trial;
  const sessionKey = "long";
  await trial.step("The first turn in the long session", () => answered(chat.ask(sessionKey, "hi")));
  await trial.step("The next", () => answered(chat.ask(sessionKey, "hi")));
  await readBack(trial, sessionKey, ", the long session");
  await trial.method("session.search", { query: "detail", sessionKey }, ", in the long session");
  await trial.method("policy.explain", { sessionKey, tool: "shell.exec", args: "make" });
  await trial.method("session.unsubscribe", { sessionKey });
  await trial.command("session get", sessionKey);
  await trial.command("session export", sessionKey);
  await trial.command("session export", sessionKey, "--markdown");
  await trial.command("agent chat", "--session", sessionKey);
  await trial.command("agent run", "--session", sessionKey, "hi");
  await trial.tool({ name: "sessions_get", args: { sessionKey, entry: 301 } }, /word101 /);
  await trial.tool({ name: "fs_write", args: { path: "new.txt", content: "new" } }, /new\.txt/, {
    session: sessionKey,
  });
  await trial.command("session undo", sessionKey);
  model.behaviour = () => [
    "The person asked about many topics, one after another, and each was answered in some detail.",
  ];
  await trial.step("/compact in the long session", () => chat.ask(sessionKey, "/compact"));
  model.behaviour = () => "answer";
  check((await chat.request("session.get", { sessionKey })).summary, "a summary");
  await trial.command("session delete", sessionKey);
}

export async function largeMessages(trial: Trial): Promise<void> {
  const { chat, size } = trial;
  const sessionKey = "heavy";
  const words = Array.from({ length: size.messageBytes / 6 }, (_, index) => `w${(index % 9000) + 1000} `).join("");
  const text = `${words.slice(0, size.messageBytes - 10)} needle`;
  await trial.method("message.send", { sessionKey: "sent", text: "hi" });
  await trial.step("A turn with a large message", () => answered(chat.ask(sessionKey, text)));
  await trial.step(`${LARGE_MESSAGES} more, each after /new`, () =>
    repeat(LARGE_MESSAGES, async () => {
      await chat.ask(sessionKey, "/new");
      await answered(chat.ask(sessionKey, text));
    }),
  );
  await readBack(trial, sessionKey, ", large messages");
  await trial.method("session.search", { query: "needle" }, ", large messages, which it indexes first");
  check((await trial.method("session.search", { query: "needle" }, ", large messages")).hits.length === 20, "20 hits");
  await trial.tool({ name: "sessions_get", args: { sessionKey } }, /shortened/, { note: ", large messages" });
  const note = ", a large argument";
  await trial.tool({ name: "sessions_send", args: { sessionKey: "relayed", text } }, /Queued/, { note });
  await trial.method("session.delete", { sessionKey }, ", large messages");
}

async function readBack(trial: Trial, sessionKey: string, note: string): Promise<void> {
  const { entries } = await trial.method("session.get", { sessionKey }, note);
  await trial.method("session.window", { sessionKey }, note);
  await trial.method("session.history", { sessionKey, limit: 1000 }, note);
  await trial.method("session.entries", { sessionKey }, note);
  const reader = await trial.server.connect();
  trial.covered.add("session.subscribe");
  await trial.step(`session.subscribe from the start${note}`, () =>
    Promise.all([reader.reaches(String(entries)), reader.request("session.subscribe", { sessionKey, cursor: "0" })]),
  );
  reader.close();
}
