/** Plain Markdown of a whole page, in time that grows only with its length. */
import type { DefaultTreeAdapterTypes as Html } from "parse5";

const UNSHOWN = /^(script|style|template|svg|select|iframe|object)$/;
const BLOCKS = /^(p|div|section|article|header|footer|nav|main|aside|blockquote|figure|table|[ou]l|dl|form|hr)$/;
const LINE_STARTS: Record<string, string> = {
  li: "\n- ",
  br: "\n",
  tr: "\n",
  dt: "\n",
  dd: "\n",
  td: " | ",
  th: " | ",
};

export function outlineOf(document: Html.Document, url: string): string {
  let base = url;

  function write(node: Html.ChildNode, verbatim = false): string {
    if ("value" in node) return verbatim ? node.value : node.value.replace(/\s+/g, " ");
    if (!("tagName" in node)) return "";
    const { tagName, attrs, childNodes } = node;
    if (UNSHOWN.test(tagName) || attrs.some(({ name }) => name === "hidden")) return "";
    const href = attrs.find(({ name }) => name === "href")?.value;
    const target = href && !href.startsWith("#") ? URL.parse(href, base) : undefined;
    if (tagName === "base" && target) base = target.href;
    const text = childNodes.map((child) => write(child, verbatim || tagName === "pre")).join("");
    if (verbatim) return tagName === "br" ? "\n" : text;
    if (tagName === "pre") return `\n\n\`\`\`\n${text}\n\`\`\`\n\n`;
    if (tagName === "a" && target && target.protocol !== "data:") return `[${text.trim()}](${inMarkdown(target)})`;
    const level = tagName === "title" ? "1" : /^h([1-6])$/.exec(tagName)?.[1];
    if (level) return `\n\n${"#".repeat(Number(level))} ${text.trim()}\n\n`;
    if (BLOCKS.test(tagName)) return `\n\n${text}\n\n`;
    return Object.hasOwn(LINE_STARTS, tagName) ? LINE_STARTS[tagName] + text : text;
  }

  const text = document.childNodes.map((node) => write(node)).join("");
  return text.replace(/\n\s*\n/g, "\n\n").trim();
}

/** Markdown would escape parentheses, and the model would have to undo that. */
export function inMarkdown({ href }: URL): string {
  return href.replaceAll("(", "%28").replaceAll(")", "%29");
}
