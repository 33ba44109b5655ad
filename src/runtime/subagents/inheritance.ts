import { errandOf } from "../../core/family.ts";
import type { TurnOptions } from "../../core/inbox.ts";
import { addressesIn } from "../../core/outside.ts";
import type { ToolContext } from "../../core/tool.ts";

/** What a turn passes on with a message to another session: all that limits it, so that nothing is gained by asking. */
export function handedDown(context: ToolContext, text: string, report?: { log?: string }): TurnOptions {
  const { sessionKey, runId, agentId, cause, mark, lineage } = context;
  const { result: _, links: __, ...options } = lineage.options;
  return {
    cause,
    mark,
    links: mark === undefined ? undefined : addressesIn(text).filter(lineage.knowsAddress),
    sender: options.sender,
    person: options.person,
    onBehalfOf: [...new Set([...(options.onBehalfOf ?? []), agentId])],
    inGroup: report && options.inGroup,
    asker: lineage.asker,
    readOnly: lineage.readOnly || undefined,
    // A job's grants go to its own subagents, and to no other session.
    job: options.job && (report ? options.job : { ...options.job, allowance: undefined }),
    reportTo: report && { sessionKey, errand: errandOf(runId), options: { ...options, agentId, cause }, ...report },
  };
}
