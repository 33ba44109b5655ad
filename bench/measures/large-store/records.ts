import { setTimeout as sleep } from "node:timers/promises";
import { repeat } from "../../timing.ts";
import { check, type Trial } from "./trial.ts";

export async function manyJobs(trial: Trial): Promise<void> {
  const { chat, size } = trial;
  const job = { message: "Look at the news.", every: "24h" };
  await trial.tool({ name: "cron_add", args: job }, /[Nn]ext/);
  await trial.step("The jobs are added", () =>
    repeat(size.records, (index) =>
      chat.request("cron.add", { message: job.message, cron: "0 9 29 2 *", id: `job-${index}` }),
    ),
  );
  await trial.method("cron.add", { ...job, id: "one" });
  check((await trial.method("cron.list", {})).jobs.length > size.records, "every job");
  await trial.tool({ name: "cron_list", args: {} }, /news/);
  await trial.tool({ name: "cron_change", args: { id: "job-0", action: "pause" } }, /paused/i);
  await trial.command("cron add", "--id", "other", "--every", job.every, "--message", "Look.");
  await trial.command("cron heartbeat");
  await trial.command("cron list");
  for (const action of ["pause", "resume", "run", "history", "remove"] as const) {
    await trial.method(`cron.${action}`, { id: "one" });
    await trial.command(`cron ${action}`, "other");
  }
}

export async function manyPeople(trial: Trial): Promise<void> {
  check((await trial.method("pairing.list", {})).people.length === trial.size.records, "every person");
  await trial.method("pairing.approve", { code: "CODE1" });
  await trial.method("pairing.deny", { code: "CODE2" });
  await trial.method("pairing.revoke", { person: "telegram:1" });
  await trial.command("pairing list");
  await trial.command("pairing approve", "CODE3");
  await trial.command("pairing deny", "CODE4");
  await trial.command("pairing revoke", "telegram:3");
}

/** Most of them stay pending through the parts that follow. */
export async function manyApprovals(trial: Trial): Promise<void> {
  const { chat, model, size } = trial;
  const call = { name: "shell_exec", args: { command: "mkdir -p made" } };
  model.behaviour = (tail) => (tail.startsWith('"role":"tool"') ? "answer" : call);
  await trial.step("Many sessions ask for approval at once", async () => {
    await Promise.all(Array.from({ length: size.records }, (_, index) => chat.send(`asking-${index}`, "hi")));
    while ((await chat.request("gateway.status", {})).pendingApprovals < size.records) await sleep(100);
  });
  const [first = "", second = "", third = ""] = (await trial.method("approval.list", {})).approvals.map(({ id }) => id);
  await trial.method("approval.resolve", { id: first, decision: "deny" });
  await trial.command("approvals list");
  await trial.command("approvals deny", second);
  await trial.command("approvals approve", third);
  model.behaviour = () => "answer";
  await trial.command("approvals explain", "shell.exec", "make");
  check((await trial.method("grant.list", {})).grants.length === size.records, "every grant");
  await trial.method("grant.revoke", { id: "grant-1" });
  await trial.command("approvals grants");
  await trial.command("approvals revoke", "grant-2");
}
