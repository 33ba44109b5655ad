import { isUtf8 } from "node:buffer";
import { bool, obj, opt, type Static, str } from "@earendil-works/pi-schema";
import { formatBytes } from "../../core/limits.ts";
import type { Tool } from "../../core/tool.ts";
import type { ToolSettings } from "../settings.ts";
import { counted } from "../text.ts";
import { changeTool } from "./change.ts";
import { replaceAroundSecrets } from "./masked.ts";
import { BINARY_PROBE_BYTES } from "./open.ts";
import { pathParameter } from "./path-tool.ts";
import { EDITABLE_BYTES, type Existing } from "./save.ts";

const schema = obj({
  path: pathParameter,
  oldText: str({ description: "Exact text that occurs once", minLength: 1 }),
  newText: str({ description: "What replaces it" }),
  replaceAll: opt(bool({ description: "Replace every occurrence" })),
});

export function editTool(config: () => ToolSettings): Tool {
  return changeTool<Static<typeof schema>>(config, {
    name: "fs.edit",
    description: "Replace a piece of text in a file.",
    inputSchema: schema,
    async plan({ name, existing }, params) {
      const before = editableText(name, existing);
      const { text, count, firstLine } = await replaceAroundSecrets(before, params, config().secrets);
      const place = count === 1 ? "at" : "from";
      return { text, summary: `Edited ${name}: ${counted(count, "replacement")} ${place} line ${firstLine}.` };
    },
  });
}

export function editableText(name: string, existing: Existing | undefined): string {
  if (!existing) throw new Error(`${name} does not exist. Check the path, or create it with fs_write.`);
  const { bytes } = existing;
  if (!bytes) throw new Error(`${name} is over ${formatBytes(EDITABLE_BYTES)}. Change it with a command such as sed.`);
  if (!isUtf8(bytes) || bytes.subarray(0, BINARY_PROBE_BYTES).includes(0)) {
    throw new Error(
      `${name} is not UTF-8 text, and was left alone because an edit could damage it. Convert it with iconv, or change it with a program that keeps its encoding.`,
    );
  }
  return bytes.toString();
}
