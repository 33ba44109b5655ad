import { unescape as percentDecoded } from "node:querystring";
import { frontMatterOf, proseOf, type Span } from "./markdown.ts";

const WIKILINK = /\[\[([^[\]|#\r\n\0]*?)(?:\\?\||#|(?=\]\]))(?:[^\]\r\n]|\](?!\])){0,1000}\]\]/dg;
const DESTINATION = String.raw`(?:<([^<>#\n]*)[^<>\n]*>|((?:[^\s()#]|\([^\s()]*\))*)(?:#(?:[^\s()]|\([^\s()]*\))*)?)`;
const MARKDOWN_LINK = new RegExp(String.raw`\]\([ \t]*${DESTINATION}(?:[ \t]+["'][^\n]{0,1000}?["'])?[ \t]*\)`, "dg");
const SCHEME = /^([a-z][\w+.-]*:|\/\/)/i;

/** The span is that of the target alone: not of its heading, its label or its brackets. */
export interface Link extends Span {
  target: string;
  /** How the target is written. `quoted` is within single quotes in the front matter. */
  form: "wiki" | "quoted" | "markdown" | "angled";
}

/** Links and embeds in the order of the text, those in properties included. Code holds none. */
export function linksIn(text: string, prose = proseOf(text)): Link[] {
  const yamlEnd = frontMatterOf(text).yaml?.end ?? 0;
  const links: Link[] = [];
  for (const { 1: written = "", index } of (text.slice(0, yamlEnd) + prose.slice(yamlEnd)).matchAll(WIKILINK)) {
    const quoted = index < yamlEnd && text[index - 1] === "'";
    const target = (quoted ? written.replaceAll("''", "'") : written).trim();
    links.push({ target, form: quoted ? "quoted" : "wiki", start: index + 2, end: index + 2 + written.length });
  }
  const wikilinkEnds = new Set(links.map(({ end }) => end));
  for (const { indices, index } of prose.matchAll(MARKDOWN_LINK)) {
    const [start, end] = indices?.[1] ?? indices?.[2] ?? [0, 0];
    const written = text.slice(start, end);
    const isLink = !SCHEME.test(written) && !wikilinkEnds.has(index - 1);
    if (isLink) links.push({ target: percentDecoded(written), form: indices?.[1] ? "angled" : "markdown", start, end });
  }
  return links.filter(({ target }) => target !== "").sort((a, b) => a.start - b.start);
}

/** Gives each link the target that `retarget` names, if it names one. */
export function withTargets(text: string, retarget: (target: string) => string | undefined): string {
  let [result, copied] = ["", 0];
  const targets = new Map<string, string | undefined>();
  for (const link of linksIn(text)) {
    if (!targets.has(link.target)) targets.set(link.target, retarget(link.target));
    const target = targets.get(link.target);
    if (target === undefined || link.start < copied) continue;
    result += text.slice(copied, link.start) + SPELLINGS[link.form](target);
    copied = link.end;
  }
  return result + text.slice(copied);
}

const SPELLINGS: Record<Link["form"], (target: string) => string> = {
  wiki: (target) => target,
  quoted: (target) => target.replaceAll("'", "''"),
  angled: (target) => target.replaceAll("%", "%25"),
  markdown: (target) => target.replace(/[ %()]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`),
};
