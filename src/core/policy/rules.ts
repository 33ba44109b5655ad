/** Whether one of the owner's rules applies. In doubt, a rule that restricts does, and one that allows does not. */
import { basename, isAbsolute } from "node:path";
import { CONFINEMENTS } from "../effects.ts";
import { OWNER } from "../session.ts";
import { pathOf } from "./built-in.ts";
import type { Case, Deed, Rule } from "./types.ts";

const READERS = ["fs.read", "fs.readdir", "fs.search"];

type Who = Pick<Case, "agentId" | "sender">;

/** `program` is one simple command of the deed. Without it, no rule about commands applies. */
export function ruleApplies(rule: Rule, deed: Deed, call: Case, program?: string[]): boolean {
  return (
    appliesApartFromCommand(rule, deed, call) &&
    (rule.command === undefined || (program !== undefined && commandFits(rule, rule.command, program)))
  );
}

export function appliesApartFromCommand(rule: Rule, deed: Deed, call: Case): boolean {
  const { tool, effect, path, host } = rule;
  return (
    (tool === undefined || fits(tool, call.tool)) &&
    (effect === undefined || effect === deed.kind) &&
    isAbout(rule, call) &&
    (path === undefined || pathFits(rule, path, deed, call.workspace)) &&
    (host === undefined || ("url" in deed && fits(host.toLowerCase(), hostOf(deed.url)))) &&
    confinementFits(rule, deed)
  );
}

/** Whether it may keep this agent, acting for this sender, from reading some file. */
export function restrictsReading(rule: Rule, who: Who): boolean {
  const { action, tool, effect = "read", command, confinement, host } = rule;
  const aboutReads = effect === "read" && (command ?? confinement ?? host) === undefined;
  return action !== "allow" && aboutReads && READERS.some((name) => fits(tool ?? "*", name)) && isAbout(rule, who);
}

function isAbout({ agent, sender }: Rule, who: Who): boolean {
  return (
    (agent === undefined || fits(agent, who.agentId)) &&
    (sender === undefined || (sender === "others" ? who.sender !== OWNER : fits(sender, who.sender)))
  );
}

export function hostOf(url: string): string {
  return URL.canParse(url) ? new URL(url).hostname.replace(/\.+$/, "") : url;
}

/** An allowance holds up to the confinement that it names, and a restriction from there on. */
function confinementFits({ action, confinement }: Rule, deed: Deed): boolean {
  if (deed.kind !== "execute") return confinement === undefined;
  const looseness =
    CONFINEMENTS.indexOf(deed.confinement ?? "unconfined") - CONFINEMENTS.indexOf(confinement ?? "confined");
  return action === "allow" ? looseness <= 0 : looseness >= 0;
}

/** A folder stands for all that it holds, and a bare name for that name at any depth. */
function pathFits({ action, command, effect, tool }: Rule, pattern: string, deed: Deed, workspace: string): boolean {
  const path = pathOf(deed);
  // Opening a folder is not meant to allow whatever command starts in it.
  const aboutFiles = action === "allow" && (command ?? effect ?? tool) === undefined;
  if (path === undefined || (deed.kind === "execute" && aboutFiles)) return false;
  const name = pattern.replace(/^\.(\/|$)|\/+$/g, "");
  const anywhere = !pattern.replace(/\/+$/, "").includes("/") && name !== "";
  const root = isAbsolute(pattern) || (anywhere && action !== "allow") ? "" : literal(workspace);
  const parts = (anywhere ? `**/${name}` : name).split("/").filter(Boolean);
  const source = parts.map((part) => (part === "**" ? "(/.*)?" : `/${wildcard(part, "[^/]*")}`)).join("");
  return new RegExp(`^${root}${source}(/|$)`, action === "allow" ? "s" : "si").test(path);
}

/** Word by word. A last `*` stands for any further words. */
function commandFits({ action }: Rule, pattern: string, [name = "", ...args]: string[]): boolean {
  const wanted = pattern.trim().split(/\s+/);
  const open = wanted.at(-1) === "*";
  if (open) wanted.pop();
  const names = action === "allow" ? [name] : [name, basename(name)];
  return names.some((first) => {
    const words = [first, ...args];
    const counted = open ? words.length >= wanted.length : words.length === wanted.length;
    return counted && wanted.every((word, at) => fits(word, words[at] ?? ""));
  });
}

export function fits(pattern: string, text: string): boolean {
  return new RegExp(`^${wildcard(pattern, ".*")}$`, "s").test(text);
}

function wildcard(pattern: string, anything: string): string {
  return pattern.split(/\*+/).map(literal).join(anything);
}

function literal(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
