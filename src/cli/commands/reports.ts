import { type Flags, startOptions, withClient } from "../connect.ts";
import { printListing } from "../listing.ts";
import { print, printJson } from "../output.ts";

export async function agents(flags: Flags): Promise<void> {
  const { agents } = await withClient(flags, (client) => client.request("agent.list", {}));
  printListing(
    flags,
    agents,
    {
      ID: (agent) => (agent.default ? `${agent.id} (default)` : agent.id),
      NAME: (agent) => agent.name,
      MODEL: (agent) => agent.model,
      WORKSPACE: (agent) => agent.workspace,
    },
    "There are no agents.",
  );
}

export async function doctor(flags: Flags): Promise<void> {
  const { examine } = await import("../../bootstrap-doctor.ts");
  const checks = await examine(startOptions(flags));
  const failed = checks.flatMap(({ ok, name }) => (ok ? [] : name));
  if (failed.length > 0) process.exitCode = failed.includes("configuration") ? 2 : 1;
  if (flags.json) return printJson(checks);
  for (const { ok, name, detail } of checks)
    print(`${ok ? "ok  " : "FAIL"} ${name}: ${detail.replaceAll("\n", "\n     ")}`);
}
