// What the writer of a sample and its readers share.
import { join } from "node:path";
import { FAKE } from "../acp/harness.ts";
import { settingsOf } from "../channels/harness.ts";
import type { StandIn } from "../channels/stand-in.ts";
import { clockAt } from "../schedules/support.ts";
import { type Installation, until } from "../support/holdfast.ts";

export const SAMPLES = join(import.meta.dirname, "samples");
export const DATABASE = process.env.TEST_POSTGRES ? "postgres" : "sqlite";
export const ODD_TEXT = "Grüße, 你好, 🙂, a NUL \0 and half a pair \ud83d";

/** A gateway whose clock starts at `time`, so that nothing in a sample has expired. */
export async function startAt(time: string, holdfast: Installation, telegram: StandIn) {
  const list = [{ id: "main" }, { id: "coder", runtime: "acp", backend: "fake" }];
  const backends = { fake: { command: [process.execPath, FAKE, holdfast.model.baseUrl()] } };
  const channels = settingsOf(telegram);
  holdfast.configure({ config: { agents: { list }, acp: { backends }, channels, budget: { turnTokens: 1_000_000 } } });
  const running = await holdfast.gateway(clockAt(time));
  const client = await running.socket();
  await until(async () => (await client.request("channel.list")).channels[0].state === "connected");
  return { running, client };
}
