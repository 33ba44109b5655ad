/** Node's own parser reads one file differently from release to release, and cuts a password at its first #. */
import type { Environment } from "../core/config.ts";
import { HoldfastError } from "../core/errors.ts";
import { plainText } from "../core/text.ts";
import { savedLike } from "./files.ts";
import { CURLY_QUOTED, USE_STRAIGHT_QUOTES } from "./problems.ts";

const VARIABLE_NAME = /^[A-Za-z_]\w*$/;
const BLANK = String.raw`[^\S\n]`;
const QUOTED = String.raw`"(?:\\"|[^"])*"|'[^']*'|\x60[^\x60]*\x60`;
/** As in a shell, only a # after a space starts a comment. */
const BARE = String.raw`(?!["'\x60]|(?<=\s)#)\S+(?:${BLANK}+[^\s#]\S*)*`;
const ASSIGNMENT = String.raw`(${BLANK}*(?:export${BLANK}+)?)([A-Za-z_]\w*)${BLANK}*=(?:${BLANK}*(${QUOTED}|${BARE}))?${BLANK}*(?:#.*)?$`;
/** An assignment, whose quotes may span lines, or else any one line. */
const STATEMENT = new RegExp(`^(?:${ASSIGNMENT}|.*)`, "gm");

interface Statement {
  line: number;
  text: string;
  name: string | undefined;
  written: string;
}

function statementsOf(saved: string): Statement[] {
  let next = 1;
  return [...plainText(saved).matchAll(STATEMENT)].map(([text, , name, written = ""]) => {
    const line = next;
    next += text.split("\n").length;
    return { line, text, name, written };
  });
}

function unquote(written: string): string {
  if (written.startsWith('"')) return written.slice(1, -1).replaceAll("\\n", "\n").replaceAll('\\"', '"');
  return /^['`]/.test(written) ? written.slice(1, -1) : written;
}

export function parseDotenv(saved: string): Environment {
  return Object.fromEntries(
    statementsOf(saved).flatMap(({ name, written }) => (name ? [[name, unquote(written)]] : [])),
  );
}

/** The lines that do not do what their writer meant. No message repeats a value. */
export function slipsInDotenv(saved: string, isKnown: (name: string) => boolean): { line: number; message: string }[] {
  function slipIn({ text, name, written }: Statement): string | undefined {
    if (!name)
      return /^\s*(#|$)/.test(text) ? undefined : "this line is ignored; write NAME=value, and close any quote";
    if (CURLY_QUOTED.test(written)) return `${name}: ${USE_STRAIGHT_QUOTES}`;
    if (/^(?!['`]).*\$\{\w+\}/.test(written)) return `${name}: variables are not expanded here; write the value itself`;
    return !isKnown(name) && isKnown(name.toUpperCase()) ? `${name}: write this name in capitals` : undefined;
  }
  return statementsOf(saved).flatMap((statement) => {
    const message = slipIn(statement);
    return message ? { line: statement.line, message } : [];
  });
}

/** The process environment over `.env`. An empty variable hides nothing. */
export function layerEnvironment(env: Environment, dotenv: Environment): Environment {
  return { ...env, ...Object.fromEntries(Object.entries(dotenv).filter(([name]) => !env[name])) };
}

/** The line of a `.env` file that has the last word on a variable. */
export function lineOfVariable(saved: string, variable: string): number | undefined {
  return statementsOf(saved).findLast(({ name }) => name === variable)?.line;
}

/** The text of a `.env` file with one variable set. */
export function withVariable(saved: string, variable: string, value: string): string {
  if (!VARIABLE_NAME.test(variable)) {
    throw new HoldfastError("invalid_request", "A variable's name takes only letters, digits and underscores.");
  }
  const quotes = /^[\w.:/+=@-]*$/.test(value) ? [""] : ["'", '"', "`"];
  const line = quotes
    .map((quote) => `${variable}=${quote}${value}${quote}`)
    .find((candidate) => parseDotenv(candidate)[variable] === value);
  if (line === undefined || value.includes("\n")) {
    throw new HoldfastError("invalid_request", `The value for ${variable} has a line break or every kind of quote.`);
  }
  const text = plainText(saved);
  const changed = lineOfVariable(text, variable)
    ? text.replace(STATEMENT, (statement, lead: string, name?: string) => (name === variable ? lead + line : statement))
    : `${text}${/[^\n]$/.test(text) ? "\n" : ""}${line}\n`;
  return savedLike(saved, changed);
}
