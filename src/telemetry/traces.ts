/** Turns, model requests and tool calls as OpenTelemetry spans, in the GenAI conventions. */
import { hash } from "node:crypto";
import type { Agent } from "node:http";
import { type Attributes, ROOT_CONTEXT, SpanKind, SpanStatusCode, TraceFlags, trace } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor, type SpanExporter } from "@opentelemetry/sdk-trace-base";
import type { Activity, Observer } from "../core/activity.ts";
import type { Config } from "../core/config.ts";
import { newId } from "../core/ids.ts";
import type { Logger } from "../core/logger.ts";
import { promptTokens } from "../core/model.ts";

/** It bounds how long a collector that is down can hold up the end of a command. */
const EXPORT_MS = 2000;

/** The conventions' names for the providers that we call something else. */
const PROVIDER_NAMES: Record<string, string> = {
  google: "gcp.gemini",
  "google-vertex": "gcp.vertex_ai",
  "amazon-bedrock": "aws.bedrock",
  azure: "azure.ai.openai",
  mistral: "mistral_ai",
  xai: "x_ai",
};

const digest = (text: string, length: number): string => hash("sha256", text).slice(0, length);

export function startTraces(
  { url, headers }: NonNullable<Config["traces"]>,
  version: string,
  log: Logger,
  agent: () => Promise<Agent>,
): { observe: Observer; stop(): Promise<void> } {
  // Ids follow from run ids, so that a turn is one trace whichever processes and subagents have a part in it.
  let ids = { traceId: "", spanId: "" };
  const resource = resourceFromAttributes({ "service.name": "holdfast", "service.version": version });
  const provider = new BasicTracerProvider({
    resource: resource.merge(detectResources({ detectors: [envDetector] })),
    idGenerator: { generateTraceId: () => ids.traceId, generateSpanId: () => ids.spanId },
    spanProcessors: [
      new BatchSpanProcessor(
        reporting(new OTLPTraceExporter({ url, headers, timeoutMillis: EXPORT_MS, httpAgentOptions: agent }), log),
      ),
    ],
  });
  const tracer = provider.getTracer("holdfast", version);

  function observe(activity: Activity): void {
    const { kind, runId, cause, parentRun, startedAt, endedAt } = activity;
    const traceId = digest(cause, 32);
    const parent = kind === "turn" ? parentRun : runId;
    const context = parent
      ? trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId: digest(parent, 16), traceFlags: TraceFlags.SAMPLED })
      : ROOT_CONTEXT;
    const [operation, subject, attributes, error] = describe(activity);
    ids = { traceId, spanId: digest(kind === "turn" ? runId : newId("span"), 16) };
    const span = tracer.startSpan(
      `${operation} ${subject}`,
      { startTime: new Date(startedAt), kind: kind === "model" ? SpanKind.CLIENT : SpanKind.INTERNAL },
      context,
    );
    span.setAttributes({
      ...attributes,
      "gen_ai.operation.name": operation,
      "gen_ai.conversation.id": activity.sessionKey,
    });
    if (error) span.setAttribute("error.type", error).setStatus({ code: SpanStatusCode.ERROR });
    span.end(new Date(endedAt));
  }
  // A failed export has been logged.
  return { observe, stop: () => provider.shutdown().catch(() => {}) };
}

function describe(
  activity: Activity,
): [operation: string, subject: string, attributes: Attributes, error: string | undefined] {
  if (activity.kind === "turn") {
    const { agentId, outcome, failed } = activity;
    return [
      "invoke_agent",
      agentId,
      { "gen_ai.agent.name": agentId, "holdfast.outcome": outcome },
      failed ? outcome : undefined,
    ];
  }
  if (activity.kind === "tool") {
    const { tool, callId, failed } = activity;
    return [
      "execute_tool",
      tool,
      { "gen_ai.tool.name": tool, "gen_ai.tool.call.id": callId, "gen_ai.tool.type": "function" },
      failed ? "tool_error" : undefined,
    ];
  }
  const { provider, model, usage, fault } = activity;
  const attributes = {
    "gen_ai.provider.name": PROVIDER_NAMES[provider] ?? provider,
    "gen_ai.request.model": model,
    "gen_ai.request.stream": true,
    "gen_ai.usage.input_tokens": usage && promptTokens(usage),
    "gen_ai.usage.output_tokens": usage?.output,
    "gen_ai.usage.cache_read.input_tokens": usage?.cacheRead,
    "gen_ai.usage.cache_write.input_tokens": usage?.cacheWrite,
  };
  return ["chat", model, attributes, fault];
}

/** The SDK drops spans without a word. */
function reporting(exporter: SpanExporter, log: Logger): SpanExporter {
  return {
    export(spans, done) {
      exporter.export(spans, (result) => {
        if (result.error) log.warn("Spans could not be sent to traces.url", { error: result.error.message });
        done(result);
      });
    },
    shutdown: () => exporter.shutdown(),
  };
}
