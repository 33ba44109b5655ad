import { getOverflowPatterns } from "@earendil-works/pi-ai/utils/overflow";
import { messageOf, systemCodeOf } from "../core/errors.ts";
import { formatModelRef, KEY_REFUSED, ModelError, type ModelFault } from "../core/model.ts";
import type { Evidence } from "./exchange.ts";
import { retryAfterMs } from "./retry-after.ts";
import type { Target } from "./target.ts";

type Diagnosis = [fault: ModelFault, cause: string, remedy: string];

const NO_CREDIT =
  /insufficient[_ ](quota|balance|credits?|funds)|credit balance|billing_hard_limit|(spend|API usage) limits?|spending cap|credits are depleted|arrearage|limit: 0\b/i;
/** Gemini words a passing rate limit as OpenAI words an empty account. */
const NO_QUOTA = /^(?!.*RESOURCE_EXHAUSTED).*exceeded your current quota/is;
const BAD_KEY =
  /API[_ ]key.{0,20}(not valid|invalid|expired)|(invalid|incorrect)[_ ](x-)?api[-_ ]key|authentication_error|security token|^AccessDenied|^ExpiredToken/i;
const NO_TOOLS =
  /not support (tool|function)|support tool use|(tools?|tool[_ ](use|call\w*|choice)|function[_ ]call\w*)\W{1,3}((is|are) )?(not (currently )?(supported|enabled)|unsupported)|(unsupported|unknown|unrecognized) [\w ]{0,30}\W{1,4}tools\b|--jinja|enable-auto-tool-choice/i;
const NO_MODEL =
  /model_not_found|decommissioned|^ResourceNotFound|model identifier is invalid|(unknown|invalid|no such) model|model.{0,100}(not found|does not exist|not a valid)|not a valid model/i;
const TOO_LARGE = [
  ...getOverflowPatterns(),
  /request too large|payload size exceeds|exceed context limit|exceeds the context length/i,
  /maximum (context|model) length|context length (is|of) only/i,
];
const OUTPUT_LIMIT = /max_?(completion_|output_?)?tokens/i;
const BAD_PARAMETER =
  /unsupported[_ ](parameter|value)|unrecognized request argument|(?<!messages.*)unknown (parameter|field)|not support (thinking|reasoning)/i;
const BAD_TOOLS =
  /invalid schema for function|tools\.\d+\S*\.input_schema|function_declarations\[|'tools'.{0,40}(too long|maximum)/i;
const BAD_ACCOUNT = /organization has been disabled|location is not supported|not available in your country/i;
/** These come with the status of a wrong key or model name, but a changed history mends them. */
const BAD_CONTENT = /item with id .{1,100} not found|support image input|input was flagged/i;
/** The model wrote a call that the server could not parse, and may well not do so again. */
const BAD_GENERATION = /tool_use_failed|output_parse_failed/;
const BUSY = /rate.?limit|too many requests|throttl|overloaded/i;
/** Local servers report these as their own faults, with status 500. */
const BAD_CONVERSATION =
  /roles must alternate|jinja exception|image input is not supported|invalid_request_error|prompt blocked|validation ?e(rror|xception)/i;
const BAD_SETUP = /base URL is required|Vertex AI requires|Could not load (the default )?credentials|invalid header/i;
const BAD_CERTIFICATE = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|EPROTO|ERR_SSL/;

/** Of the 4xx statuses, these say nothing against the request. 498 is Groq's for a lack of capacity. */
const PASSING_STATUSES = [408, 409, 425, 498, 499];

const TRY_AGAIN = "Try again, or add a fallback model.";
const REFUSED: Diagnosis = [
  "refused",
  "refused the request",
  "If this goes on, start a new session or choose another model.",
];

/** Further on, an error may only repeat the request. */
const MAX_DIAGNOSED_LENGTH = 2000;
const MAX_DETAIL_LENGTH = 400;
/** Hiding every "x" for a key of one letter would only garble the message. */
const MIN_SECRET_LENGTH = 4;

/** Classifies a failed request. `reported` is the library's own account of it. */
export function explainFailure(target: Target, evidence: Evidence, reported: string): ModelError {
  const text = evidence.error ? messageOf(evidence.error) || reported : (evidence.body ?? reported);
  const [fault, cause, remedy] = evidence.error
    ? diagnoseConnection(target, evidence)
    : diagnose(target, evidence, text.slice(0, MAX_DIAGNOSED_LENGTH));
  const detail = [evidence.status && `HTTP ${evidence.status}`, quote(text, target.credentials.secrets)].filter(
    Boolean,
  );
  const message = `${formatModelRef(target.ref)} ${cause} (${detail.join(": ")}). ${remedy}`;
  return new ModelError(fault, message, fault === "transient" ? retryAfterMs(evidence.headers ?? {}, text) : undefined);
}

function diagnose({ ref, credentials }: Target, { status = 0, headers }: Evidence, text: string): Diagnosis {
  const settings = `providers.${ref.provider}`;
  const forModel = `for "${ref.model}" under ${settings}.models`;
  const limited = status === 429 || BUSY.test(text);
  if (status >= 200 && status < 400) {
    const cause = headers?.location ? "redirects to another address" : "did not answer as a model server does";
    return ["unusable", cause, `Check ${settings}.baseUrl.`];
  }
  if (status === 402 || NO_CREDIT.test(text) || NO_QUOTA.test(text)) {
    return ["unusable", "has no credit or quota left", "Add some with the provider, or choose another model."];
  }
  if (BAD_CONTENT.test(text)) return REFUSED;
  if (BAD_GENERATION.test(text)) return ["transient", "wrote a malformed call", TRY_AGAIN];
  if (status === 407)
    return ["unusable", "is behind a proxy that wants a login", "Put it in HTTPS_PROXY or HTTP_PROXY."];
  if (refusesKey(status, text)) {
    if (credentials.secrets.length === 0) return ["unusable", "wants a key", `Set ${credentials.place}.`];
    return ["unusable", KEY_REFUSED, `Check ${credentials.place}, and that it may use this model.`];
  }
  if (NO_TOOLS.test(text)) {
    return [
      "unusable",
      "does not support tools",
      `Choose a model that does, or set \`tools: false\` ${forModel} to only chat.`,
    ];
  }
  if (status === 413 || /request too large/i.test(text) || (!limited && TOO_LARGE.some((form) => form.test(text)))) {
    return [
      "overflow",
      "cannot take a request this long",
      `Start a new session, or set the true contextWindow ${forModel}.`,
    ];
  }
  if (limited) return ["transient", "is overloaded or limiting requests", "Wait, or add a fallback model."];
  if (status === 404 || status === 405 || (status < 500 && NO_MODEL.test(text))) {
    return ["unusable", "was not found", `Check the model's name and ${settings}.baseUrl.`];
  }
  const rejected = status >= 400 && status < 500 && !PASSING_STATUSES.includes(status);
  if (rejected && BAD_ACCOUNT.test(text))
    return ["unusable", "does not serve this account", "Ask the provider, or choose another model."];
  if (rejected && BAD_TOOLS.test(text))
    return [
      "unusable",
      "does not accept the tools",
      "Turn off alwaysLoad for MCP servers, or check your plugins' tools.",
    ];
  if ((rejected && BAD_PARAMETER.test(text)) || BAD_SETUP.test(text)) {
    return [
      "unusable",
      "cannot be used with these settings",
      `Check ${settings}, and reasoning and compat for the model.`,
    ];
  }
  if (rejected && OUTPUT_LIMIT.test(text))
    return ["unusable", "did not accept the output limit", `Set maxTokens ${forModel}.`];
  if (rejected || ((status === 0 || status === 500) && BAD_CONVERSATION.test(text))) return REFUSED;
  return ["transient", status ? "failed" : "broke off its answer", TRY_AGAIN];
}

export function refusesKey(status: number, text: string): boolean {
  return status === 401 || status === 403 || BAD_KEY.test(text);
}

function diagnoseConnection({ ref, ownServer }: Target, { error, origin }: Evidence): Diagnosis {
  const code = systemCodeOf(error) ?? "";
  const baseUrl = `providers.${ref.provider}.baseUrl`;
  if (BAD_CERTIFICATE.test(code)) {
    const remedy = `Check ${baseUrl}, or name the certificate's authority in NODE_EXTRA_CA_CERTS.`;
    return ["unusable", `has no secure connection at ${origin}`, remedy];
  }
  if (/proxy (URL|protocol)/.test(messageOf(error))) {
    return ["unusable", "cannot be reached through this proxy", "Check HTTPS_PROXY, HTTP_PROXY and ALL_PROXY."];
  }
  const remedy = ownServer ? `Check that the server is running, and ${baseUrl}.` : "Check the network and HTTPS_PROXY.";
  return ["transient", `could not be reached at ${origin}`, remedy];
}

/** The provider's own words on one short line, with every secret hidden. */
function quote(text: string, secrets: string[]): string {
  let words = innermostMessage(text);
  for (const secret of secrets) if (secret.length >= MIN_SECRET_LENGTH) words = words.replaceAll(secret, "[hidden]");
  if (/^\s*<(!doctype|html)/i.test(words)) words = /<title>([^<]*)/i.exec(words)?.[1] ?? "a web page";
  const line = words
    .replace(/\/\/[^/\s]*@/g, "//")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
  return line.length > MAX_DETAIL_LENGTH ? `${line.slice(0, MAX_DETAIL_LENGTH)}…` : line.replace(/\.$/, "");
}

function innermostMessage(text: string): string {
  try {
    const body = [JSON.parse(text)].flat()[0];
    const inner = body.error?.metadata?.raw ?? body.error?.message ?? body.error ?? body.message ?? body.detail;
    return typeof inner === "string" ? innermostMessage(inner) : text;
  } catch {
    return text;
  }
}
