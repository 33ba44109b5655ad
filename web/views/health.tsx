import { Plug, Radio } from "lucide";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ChannelStatus } from "../../src/core/channel.ts";
import type { McpServerStatus } from "../../src/core/mcp.ts";
import { agents } from "../gateway/overview.ts";
import { useQuery } from "../gateway/query.ts";
import { Button } from "../parts/button.tsx";
import { List, Row, Section } from "../parts/list.tsx";
import { Badge, Empty, Loaded, Problem, type Tone } from "../parts/states.tsx";
import { act } from "../shell/toasts.tsx";
import { View } from "../shell/top-bar.tsx";
import { counted, duration, fromNow } from "../text/format.ts";
import { Sentence } from "../text/sentence.tsx";

const TONES: Record<string, Tone> = { connected: "good", running: "good", failed: "bad", needs_login: "warn" };

export function Health(): VNode {
  const status = useQuery("gateway.status", {}, "live");
  return (
    <View title="Health">
      <Loaded query={status}>
        {({ url, version, uptimeSeconds, unfinishedSessions, problems, channels, mcpServers }) => (
          <>
            {problems.map((problem) => (
              <Problem key={problem} text={problem} />
            ))}
            <Section title="Gateway" action={<a href="#/setup">Set up a model</a>}>
              <ul class="list">
                <Row
                  title={url}
                  detail={`Version ${version} · up ${duration(uptimeSeconds * 1000)} · ${counted(unfinishedSessions, "session")} at work`}
                >
                  <State state="running" />
                </Row>
                {agents.data?.agents.map(({ id, name, model, workspace }) => (
                  <Row key={id} title={name} detail={`${model ?? "No model"} · ${workspace}`}>
                    <Badge>agent</Badge>
                  </Row>
                ))}
              </ul>
            </Section>
            <Section title="Channels">
              <List
                of={channels}
                empty={
                  <Empty
                    icon={Radio}
                    title="No channels"
                    text="Add one with `holdfast setup telegram`, or slack, teams, discord or feishu."
                  />
                }
              >
                {channelRow}
              </List>
            </Section>
            <Section title="MCP servers">
              <List
                of={mcpServers}
                empty={
                  <Empty icon={Plug} title="No MCP servers" text="Add one under `mcpServers` in the configuration." />
                }
              >
                {(server) => <Server key={server.name} server={server} />}
              </List>
            </Section>
          </>
        )}
      </Loaded>
      <Checks />
    </View>
  );
}

function State({ state }: { state: string }): VNode {
  return <Badge tone={TONES[state]}>{state.replace("_", " ")}</Badge>;
}

function channelRow({ name, state, problem, lastMessageAt, waiting, undelivered }: ChannelStatus): VNode {
  const lines = [
    problem,
    lastMessageAt ? `Last message ${fromNow(lastMessageAt)}` : "No message yet",
    waiting > 0 && `Replies wait to go out in ${counted(waiting, "chat")}`,
    ...undelivered.map(({ sessionKey, reason, at }) => `Not delivered to ${sessionKey}, ${fromNow(at)}: ${reason}`),
  ];
  return (
    <Row key={name} title={name} detail={<Sentence text={lines.filter(Boolean).join("\n")} />}>
      <State state={state} />
    </Row>
  );
}

function Server({ server: { name, type, state, tools, problem } }: { server: McpServerStatus }): VNode {
  const [checking, setChecking] = useState(false);
  async function check(): Promise<void> {
    setChecking(true);
    await act("mcp.check", { server: name });
    setChecking(false);
  }
  return (
    <Row
      title={name}
      detail={<Sentence text={problem ?? `${type} · ${tools ? counted(tools.length, "tool") : "not started yet"}`} />}
    >
      <State state={checking ? "checking" : state} />
      {state !== "disabled" && (
        <Button disabled={checking} onClick={check}>
          Check
        </Button>
      )}
    </Row>
  );
}

/** Only on request, since the checks reach out to the model and start servers. */
function Checks(): VNode {
  const [runs, setRuns] = useState(0);
  return (
    <Section title="Checks" action={<Button onClick={() => setRuns(runs + 1)}>Run the checks</Button>}>
      {runs > 0 ? <Findings key={runs} /> : <p class="fine">Finds what would keep a turn from being answered.</p>}
    </Section>
  );
}

function Findings(): VNode {
  return (
    <Loaded query={useQuery("doctor.run", {})}>
      {({ checks }) => (
        <ul class="list">
          {checks.map(({ name, ok, detail }) => (
            <Row key={name} title={name} detail={<Sentence text={detail} />}>
              <Badge tone={ok ? "good" : "bad"}>{ok ? "fine" : "failed"}</Badge>
            </Row>
          ))}
        </ul>
      )}
    </Loaded>
  );
}
