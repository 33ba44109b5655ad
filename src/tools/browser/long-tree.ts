/** The accessibility tree of a long page is tens of megabytes of JSON, too much to parse in one step. */
import type { Protocol } from "devtools-protocol";
import { rest } from "../../core/pace.ts";

type Node = Protocol.Accessibility.AXNode;

const SLICE_BYTES = 512 * 1024;
const OPENING = /^\{"id":\d+,"result":\{"nodes":\[(?=\{"nodeId":")/;
/** It cannot occur within a string, where quotes are escaped. */
const BETWEEN_NODES = ',{"nodeId":"';

export function isLongTree(message: Buffer): boolean {
  return message.length > SLICE_BYTES && OPENING.test(message.toString("latin1", 0, 64));
}

export async function parseLongTree(message: Buffer): Promise<{ nodes: Node[] }> {
  const nodes: Node[] = [];
  for (let start = message.indexOf("[") + 1, end = 0; end >= 0; start = end + 1) {
    end = message.indexOf(BETWEEN_NODES, start + SLICE_BYTES);
    const slice = message.toString("utf8", start, end < 0 ? message.lastIndexOf("]") : end);
    for (const node of JSON.parse(`[${slice}]`) as Node[]) {
      // Where a name came from is most of a node, and is never shown.
      if (node.name) node.name.sources = undefined;
      nodes.push(node);
    }
    await rest();
  }
  return { nodes };
}
