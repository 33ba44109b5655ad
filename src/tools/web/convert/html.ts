import { Defuddle } from "defuddle/node";
import { parseHTML } from "linkedom";
import { parse, serialize } from "parse5";
import { limitDepth } from "./depth.ts";
import type { Converted, View } from "./job.ts";
import { inMarkdown, outlineOf } from "./outline.ts";

/** Finding the main content of a page with more would take many seconds, and then more memory than there is for it. */
const MOST_ELEMENTS = 30_000;

const WHOLE_PAGE = {
  contentSelector: "body",
  removeExactSelectors: false,
  removePartialSelectors: false,
  removeLowScoring: false,
  removeContentPatterns: false,
};

export async function markdownOf(html: string, url: string, view: View): Promise<Converted> {
  const parsed = parse(html, { scriptingEnabled: false });
  limitDepth(parsed);
  if ((html.match(/<[a-z]/gi)?.length ?? 0) > MOST_ELEMENTS) {
    return {
      text: outlineOf(parsed, url),
      note: "[The page is very long, so all its text is given, without pictures.]",
    };
  }
  // linkedom does not supply the tags that HTML lets authors leave out, such as <body>. parse5 does.
  const { document } = parseHTML(serialize(parsed));
  const base = URL.parse(document.querySelector("base[href]")?.getAttribute("href") ?? "", url) ?? url;
  for (const [selector, attribute] of [
    ["a[href]", "href"],
    ["img[src]", "src"],
  ] as const) {
    for (const element of document.querySelectorAll(selector)) {
      const written = element.getAttribute(attribute) ?? "";
      // Footnotes are recognised by their fragments.
      if (written.startsWith("#")) continue;
      const target = URL.parse(written, base.toString());
      if (!target || target.protocol === "data:") element.removeAttribute(attribute);
      else element.setAttribute(attribute, inMarkdown(target));
    }
  }
  // With `useAsync` it would contact other servers, past the address guard.
  const options = { markdown: true, useAsync: false, ...(view === "whole" && WHOLE_PAGE) };
  const { title, content } = await Defuddle(document, url, options);
  return {
    text: [title && `# ${title}`, content].filter(Boolean).join("\n\n"),
    note: content.trim() ? undefined : '[No text was found. Try view="whole", or the browser if it needs JavaScript.]',
  };
}
