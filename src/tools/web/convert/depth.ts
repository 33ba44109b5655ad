import type { DefaultTreeAdapterTypes as Html } from "parse5";

const MAX_DEPTH = 100;

/** Tags that are never closed nest without end. As in a browser, what lies too deep is laid side by side. */
export function limitDepth(parent: Html.ParentNode, depth = 0): void {
  if (depth < MAX_DEPTH) {
    for (const child of parent.childNodes) if ("tagName" in child) limitDepth(child, depth + 1);
    return;
  }
  const waiting = parent.childNodes.splice(0).reverse();
  for (let node = waiting.pop(); node; node = waiting.pop()) {
    parent.childNodes.push(node);
    if (!("tagName" in node) || !node.childNodes.some((child) => "tagName" in child)) continue;
    for (const child of node.childNodes.splice(0).reverse()) waiting.push(child);
  }
}
