/** Writes a page's accessibility tree as indented lines. */
import type { Protocol } from "devtools-protocol";
import { rest, restIsDue } from "../../core/pace.ts";
import { shortened } from "../web/part.ts";
import { TOO_LARGE } from "./devtools.ts";
import type { Page } from "./page.ts";

type Node = Protocol.Accessibility.AXNode;

/** Something that can be acted on, as the snapshot showed it. */
export interface Target {
  backendNodeId: number;
  frameId: string;
  label: string;
}

export interface Snapshot {
  text: string;
  title: string;
  links: string[];
}

const CONTROLS =
  /^(button|link|textbox|searchbox|checkbox|radio|combobox|listbox|option|menuitem\w*|tab|switch|slider|spinbutton|treeitem|DisclosureTriangle\w*|Date\w*|InputTime|ColorWell)$/;
/** They say nothing unless they have a name. */
const WRAPPERS = /^(none|generic|paragraph|LabelText|MenuListPopup|Layout\w+|rowgroup|strong|emphasis|code|image)$/;
const UNSEEN = /^(InlineTextBox|LineBreak|ListMarker)$/;
const STATES = ["checked", "pressed", "selected", "expanded", "disabled", "required", "invalid"];
const MAX_ELEMENTS = 100_000;
const MAX_DEPTH = 500;
const MAX_INDENT = 12;

export async function takeSnapshot(page: Page, refOf: (target: Target) => number): Promise<Snapshot> {
  // Asked first, since the browser takes many seconds and a gigabyte over a tree that would only be refused.
  const { result } = await page.send("Runtime.evaluate", { expression: 'document.getElementsByTagName("*").length' });
  if (result.value > MAX_ELEMENTS) throw new Error(TOO_LARGE);
  const lines: string[] = [];
  const links = new Set<string>();
  const { frameTree } = await page.send("Page.getFrameTree");
  const clickable = await clickableIn(page);

  async function writeFrame({ frame, childFrames = [] }: Protocol.Page.FrameTree, indent: number): Promise<string> {
    const { nodes } = await page.send("Accessibility.getFullAXTree", { frameId: frame.id });
    const byId = new Map(nodes.map((node) => [node.nodeId, node]));

    async function write(
      node: Node,
      indent: number,
      depth: number,
      parentName: string,
      inSelect: boolean,
    ): Promise<void> {
      if (restIsDue()) await rest();
      const [role, name] = [node.ignored ? "none" : String(node.role?.value), nameOf(node)];
      const margin = " ".repeat(Math.min(indent, MAX_INDENT));
      if (UNSEEN.test(role) || depth > MAX_DEPTH) return;
      if (role === "StaticText") {
        if (name && !parentName.includes(name)) lines.push(margin + name);
        return;
      }
      const { backendDOMNodeId: backendNodeId = 0 } = node;
      const isScripted = clickable.has(backendNodeId) && role !== "LabelText";
      const isControl = CONTROLS.test(role) || isScripted || !!propertyOf(node, "focusable");
      const isShown = depth > 0 && !node.ignored && (isControl || name !== "" || !WRAPPERS.test(role));
      const element = role === "Iframe" ? (await page.send("DOM.describeNode", { backendNodeId })).node : undefined;
      // A frame of another origin is only linked to, since an approval names the page's origin.
      const inner = childFrames.find((it) => it.frame.id === element?.frameId && isSameOrigin(it.frame, frame));
      if (isShown) {
        const link = element && !inner ? sourceOf(element, frame.url) : linkOf(node);
        const hasRef = isControl && !inSelect && !element;
        const ref = hasRef && `[${refOf({ backendNodeId, frameId: frame.id, label: labelOf(node) })}]`;
        if (link) links.add(link);
        lines.push(margin + [ref, labelOf(node), ...statesOf(node), link].filter(Boolean).join(" "));
      }
      if (inner) await writeFrame(inner, indent + 1);
      // A field's value has been shown already.
      if (propertyOf(node, "editable") === "plaintext" || /^(Date|InputTime)/.test(role)) return;
      for (const child of (node.childIds ?? []).flatMap((id) => byId.get(id) ?? [])) {
        const [childIndent, context] = isShown ? [indent + 1, name] : [indent, parentName];
        await write(child, childIndent, depth + 1, context, inSelect || role === "MenuListPopup");
      }
    }

    const [root] = nodes;
    if (root) await write(root, indent, 0, "", false);
    return root ? nameOf(root) : "";
  }

  const title = await writeFrame(frameTree, 0);
  return { text: lines.join("\n"), title, links: [...links] };
}

/** Many pages make a plain element into a button, which its role does not tell. */
async function clickableIn(page: Page): Promise<Set<number | undefined>> {
  const { documents } = await page.send("DOMSnapshot.captureSnapshot", { computedStyles: [] });
  return new Set(documents.flatMap(({ nodes }) => nodes.isClickable?.index.map((at) => nodes.backendNodeId?.[at])));
}

export function labelOf(node: Node): string {
  const name = nameOf(node);
  return `${node.role?.value}${name && ` ${JSON.stringify(name)}`}`;
}

function nameOf(node: Node): string {
  return `${node.name?.value ?? ""}`.replace(/\s+/g, " ").trim();
}

function propertyOf(node: Node, name: string): unknown {
  return node.properties?.find((it) => it.name === name)?.value.value;
}

function statesOf(node: Node): string[] {
  const states = STATES.filter((state) => !["undefined", "false"].includes(String(propertyOf(node, state))));
  const value = `${node.value?.value ?? ""}`;
  return value ? [`= ${JSON.stringify(shortened(value))}`, ...states] : states;
}

function linkOf(node: Node): string | undefined {
  return node.role?.value === "link" ? asLink(String(propertyOf(node, "url"))) : undefined;
}

function sourceOf({ attributes = [] }: Protocol.DOM.Node, base: string): string | undefined {
  const source = attributes.find((_, at) => at % 2 === 1 && attributes[at - 1] === "src");
  return source && URL.canParse(source, base) ? asLink(new URL(source, base).href) : undefined;
}

function asLink(address: string): string | undefined {
  return /^https?:\/\/\S{1,2000}$/.test(address) ? address : undefined;
}

function isSameOrigin(frame: Protocol.Page.Frame, parent: Protocol.Page.Frame): boolean {
  return frame.url.startsWith("about:") || frame.securityOrigin === parent.securityOrigin;
}
