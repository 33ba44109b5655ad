/** What the schema cannot say about `mcpServers`: which keys go together, and which values are secrets. */
import { mcpServerName } from "../core/mcp.ts";
import { DISTINCTIVE_LENGTH } from "../core/secrets.ts";
import type { Report } from "./problems.ts";
import { checkHttpUrl } from "./providers.ts";
import type { McpSettings } from "./sections/mcp.ts";

const CREDENTIAL =
  /auth(?!or$|or[_-])|key(?!space|word)|token(?!s|iz)|secret|pass(w|phrase|$)|cookie|credential|(^|[_-])(pat|dsn|pwd)$/i;
/** Such as KEY_FILE and AUTH_TYPE, which only tell about a credential. */
const ABOUT_CREDENTIAL = /[_-](file|path|dir|url|uri|type|mode|method|user|username)$|^GOOGLE_APPLICATION_/i;
const BEARER = /(?<=\b(?:Bearer|Basic) +)[\w.~+/=-]{8,}/g;

export function checkMcpServers(servers: Record<string, McpSettings>, report: Report): void {
  const names = Object.keys(servers).map(mcpServerName);
  Object.entries(servers).forEach(([key, { type, command, url, headers, oauth, disabled }], at) => {
    const path = ["mcpServers", key];
    const object = (message: string, ...keys: string[]): void => report({ path: [...path, ...keys], message });
    const missing = (message: string, key: string): void => report({ path: [...path, key], message, unfinished: true });
    if (names.indexOf(mcpServerName(key)) < at) object(`another server also goes by ${names[at]}; rename one`);
    if (disabled) return;
    checkHttpUrl(url, [...path, "url"], report);
    if (command !== undefined && url !== undefined) object("a server has a command or a url, not both", "url");
    else if (command === undefined && url === undefined) missing("a server needs a command or a url", "command");
    else if (type && (type === "stdio") !== (url === undefined)) {
      object(`this type needs a ${type === "stdio" ? "command" : "url"}`, "type");
    }
    if (url === undefined && (headers ?? oauth)) object("this is only for a url", headers ? "headers" : "oauth");
    if (oauth?.grant === "client_credentials" && !(oauth.clientId && (oauth.clientSecret || oauth.privateKey))) {
      missing("client_credentials needs clientId and clientSecret or privateKey", "oauth");
    }
  });
}

export function namesCredential(name: string): boolean {
  return CREDENTIAL.test(name) && !ABOUT_CREDENTIAL.test(name);
}

/** The credentials among a program's words: `--token X`, `--token=X`, `TOKEN=X`, `X-Key: X` and `Bearer X`. */
export function credentialsInWords(words: readonly string[]): string[] {
  const found = words.flatMap((word, at) => {
    const flag = word.startsWith("-") ? undefined : /^--?[\w-]+$/.exec(words[at - 1] ?? "")?.[0];
    const [, name, value = ""] = /^([\w-]+)(?:=|: *)(.+)$/s.exec(word) ?? [];
    return [
      ...(flag && namesCredential(flag) ? [word] : []),
      ...(name && namesCredential(name) ? [value] : []),
      ...(word.match(BEARER) ?? []),
    ];
  });
  // Not the "true" of USE_AUTH=true, which would keep every variable with that value from commands.
  return found.filter(({ length }) => length >= DISTINCTIVE_LENGTH);
}
