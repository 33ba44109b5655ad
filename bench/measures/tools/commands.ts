import { MB, RAN, type Trials } from "./trials.ts";

export async function commands(trials: Trials): Promise<void> {
  const flood = `yes 'a line of output' | head -c ${100 * MB}`;
  await trials.begin("shell.exec");
  await trials.usual("echo", () => ({ command: "echo ran" }), RAN);
  await trials.large("100 MB of output", { command: flood }, "100 MB of output left out");
  await trials.large("a 1 MB command", { command: `${": word\n".repeat(MB / 7)}echo ran` }, RAN);
  await trials.large("the longest that policy parses", { command: `${"true;".repeat(3990)}echo ran` }, RAN);

  await trials.begin("shell.job");
  await trials.record("100 MB of output", async () => {
    const started = await trials.call({ command: flood, background: true }, "Started job", "shell.exec", "job");
    const id = /job (\w+)/.exec(started)?.[1];
    await trials.call({ id, action: "wait" }, "100 MB of output left out", "shell.job", "job");
  });

  await trials.begin("code.execute");
  const program = (code: string): object => ({ language: "javascript", code });
  await trials.usual("one line", () => program("console.log('ran')"), RAN);
  await trials.large("100 MB of output", program(`console.log("x".repeat(${100 * MB}))`), "output left out");
  await trials.large("a 1 MB program", program(`${"// word\n".repeat(MB / 8)}console.log('ran')`), RAN);
}
