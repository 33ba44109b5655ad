/** What "always" allows: the deeds that were asked about, and nothing that merely resembles them. */
import { hash } from "node:crypto";
import type { Grant } from "../approval.ts";
import { hostOf } from "./rules.ts";
import type { Case, Deed } from "./types.ts";

const MANNERS = { confined: "confined", network: "confined, with network", unconfined: "unconfined" };

export function grantFor(deeds: readonly Deed[], args: object, { tool, sender, sandboxed, workspace }: Case): Grant {
  const scopes = deeds.map((deed) => scopeOf(deed, tool, args, workspace));
  const holder = sandboxed ? ` for ${sender} in a sandboxed session` : "";
  const id = `gr_${hash("sha256", JSON.stringify([scopes, holder])).slice(0, 32)}`;
  return { id, tool, covers: scopes.join("; ") + holder };
}

/** A list of commands is also covered when each of them is, by a grant of its own. */
export function grantsForSteps(deeds: readonly Deed[], call: Case): Grant[] {
  const [deed, ...others] = deeds;
  if (deed?.kind !== "execute" || others.length > 0) return [];
  return (deed.steps ?? []).map((canonical) => grantFor([{ ...deed, canonical }], {}, call));
}

function scopeOf(deed: Deed, tool: string, args: object, workspace: string): string {
  switch (deed.kind) {
    case "execute": {
      const { language = "text", canonical, cwd, confinement = "unconfined" } = deed;
      const place =
        cwd === workspace ? JSON.stringify(cwd) : `${JSON.stringify(cwd)} from ${JSON.stringify(workspace)}`;
      return `run (${MANNERS[confinement]}) in ${place}, as ${language}: ${canonical}`;
    }
    case "fetch":
      return `load any address at ${hostOf(deed.url)}`;
    case "act":
      return `act on any page of ${/^https?:/.test(deed.url) ? new URL(deed.url).origin : deed.url}`;
    case "message":
      return `write to the session ${deed.sessionKey}`;
    case "recall":
      return `call ${tool} on your other conversations and jobs`;
    case "schedule":
      return `schedule exactly this: ${deed.terms}`;
    case "configure":
      return `set ${deed.key} to ${JSON.stringify(deed.value)}`;
    case "mcp":
      return `call ${tool} with any arguments`;
    case "pin":
      return `pin the rule ${JSON.stringify(deed.rule)}`;
    case "none":
    case "undeclared":
      return `call ${tool} with ${JSON.stringify(args)}`;
    // A recursive delete or search reaches further than another call on the same path.
    case "delete":
      return `call ${tool} to delete ${deed.path}${"recursive" in args && args.recursive ? " and all in it" : ""}`;
    case "read":
      return `call ${tool} to read ${deed.path}`;
    case "write":
      return `write ${deed.path}`;
  }
}
