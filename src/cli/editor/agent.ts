/** Holdfast as an editor's agent. Each of the editor's sessions is one of ours, with the same id. */
import { existsSync, realpathSync } from "node:fs";
import { isAbsolute } from "node:path";
import * as acp from "@agentclientprotocol/sdk";
import { VERSION } from "../../bootstrap.ts";
import { CHAT_COMMANDS } from "../../core/commands.ts";
import { HoldfastError, messageOf } from "../../core/errors.ts";
import { ancestorsOf } from "../../core/family.ts";
import { newId } from "../../core/ids.ts";
import type { Client, SessionInfo } from "../../core/protocol.ts";
import { messageIn, serversIn } from "./content.ts";
import { EditorSession } from "./session.ts";

const CHANNEL = "acp";
const PAGE = 1000;
const [INVALID_PARAMS, INTERNAL_ERROR] = [-32602, -32603];
const COMMANDS: acp.AvailableCommand[] = Object.entries(CHAT_COMMANDS).map(([name, { takes, does }]) => ({
  name,
  description: does,
  input: takes ? { hint: takes } : undefined,
}));

export function editorAgent(client: Client, agentId: string | undefined): acp.AgentApp {
  const sessions = new Map<string, EditorSession>();
  client.onEvent((event) => sessions.get(event.sessionKey)?.onEvent(event));

  async function open(
    info: SessionInfo,
    editor: acp.AgentContext,
    servers: acp.McpServer[] = [],
    replays = false,
  ): Promise<void> {
    await client.request("mcp.lend", { sessionKey: info.key, servers: serversIn(servers) });
    sessions.get(info.key)?.close();
    const session = new EditorSession(client, editor, info);
    sessions.set(info.key, session);
    await session.open(replays);
    // An editor knows of a new session only once it has the response.
    setImmediate(() => session.send({ sessionUpdate: "available_commands_update", availableCommands: COMMANDS }));
  }

  async function reopen(editor: acp.AgentContext, params: acp.ResumeSessionRequest, replays: boolean): Promise<object> {
    const info = await client.request("session.get", { sessionKey: params.sessionId }).catch((error: HoldfastError) => {
      throw error.code === "not_found" ? acp.RequestError.sessionNotFound(params.sessionId) : error;
    });
    if (info.workspace !== realFolder(params.cwd)) {
      throw new HoldfastError("invalid_request", `That session works in ${info.workspace}, not in ${params.cwd}.`);
    }
    await open(info, editor, params.mcpServers, replays);
    return {};
  }

  function sessionOf({ sessionId }: { sessionId: string }): EditorSession {
    const session = sessions.get(sessionId);
    if (session) return session;
    throw acp.RequestError.sessionNotFound(sessionId);
  }

  return acp
    .agent({ name: "holdfast" })
    .onRequest("initialize", () => ({
      protocolVersion: acp.PROTOCOL_VERSION,
      agentInfo: { name: "holdfast", title: "Holdfast", version: VERSION },
      agentCapabilities: {
        loadSession: true,
        mcpCapabilities: { http: true, sse: true },
        promptCapabilities: { image: true, embeddedContext: true },
        sessionCapabilities: { list: {}, resume: {}, close: {} },
      },
      authMethods: [],
    }))
    .onRequest("session/new", ({ params, client: editor }) =>
      explained(async () => {
        const choice = { sessionKey: `${CHANNEL}:${newId("editor")}`, agentId, cwd: realFolder(params.cwd) };
        await open(await client.request("session.ensure", choice), editor, params.mcpServers);
        return { sessionId: choice.sessionKey };
      }),
    )
    .onRequest("session/load", ({ params, client: editor }) => explained(() => reopen(editor, params, true)))
    .onRequest("session/resume", ({ params, client: editor }) => explained(() => reopen(editor, params, false)))
    .onRequest("session/list", ({ params }) => explained(() => list(client, params)))
    .onRequest("session/prompt", ({ params }) =>
      explained(async () => sessionOf(params).prompt(messageIn(params.prompt))),
    )
    .onRequest("session/close", async ({ params }) => {
      const session = sessionOf(params);
      await session.cancel();
      session.close();
      sessions.delete(params.sessionId);
      await client.request("mcp.lend", { sessionKey: params.sessionId, servers: {} });
      await client.request("session.unsubscribe", { sessionKey: params.sessionId });
      return {};
    })
    .onNotification("session/cancel", ({ params }) => sessions.get(params.sessionId)?.cancel());
}

async function list(client: Client, { cwd, cursor }: acp.ListSessionsRequest): Promise<acp.ListSessionsResponse> {
  const offset = Number(cursor ?? 0);
  if (!Number.isSafeInteger(offset) || offset < 0) {
    throw new HoldfastError("invalid_request", "The cursor must be the nextCursor of an earlier list.");
  }
  // A folder that is gone matches nothing, which is no error.
  const folder = cwd && (isAbsolute(cwd) && !existsSync(cwd) ? cwd : realFolder(cwd));
  const { sessions } = await client.request("session.list", { limit: PAGE, offset });
  const ours = sessions.filter(
    ({ key, channel, entries }) => channel === CHANNEL && entries > 0 && ancestorsOf(key).length === 0,
  );
  return {
    sessions: ours
      .filter(({ workspace }) => !folder || workspace === folder)
      .map(({ key, workspace, updatedAt }) => ({ sessionId: key, cwd: workspace ?? "", updatedAt })),
    nextCursor: sessions.length === PAGE ? String(offset + PAGE) : undefined,
  };
}

function realFolder(path: string): string {
  try {
    if (isAbsolute(path)) return realpathSync(path);
  } catch {
    // Refused below, with the same remedy.
  }
  throw new HoldfastError("invalid_request", `cwd must be the absolute path of a folder, and ${path} is not.`);
}

/** The library would send any other error as "Internal error", which is all that an editor shows. */
function explained<Result>(work: () => Promise<Result>): Promise<Result> {
  return work().catch((error: unknown) => {
    if (error instanceof acp.RequestError) throw error;
    const misused = error instanceof HoldfastError && error.code === "invalid_request";
    throw new acp.RequestError(misused ? INVALID_PARAMS : INTERNAL_ERROR, messageOf(error));
  });
}
