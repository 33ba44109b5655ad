import { obj, opt, type Static, str } from "@earendil-works/pi-schema";
import type { Config } from "../core/config.ts";
import type { Tool } from "../core/tool.ts";

const getSchema = obj({ key: opt(str({ description: "Dotted; default: all" })) });
const setSchema = obj({
  key: str({ description: "Dotted, as in config_get" }),
  value: str({ description: "Empty removes it" }),
});

export function configTools(
  config: () => Pick<Config, "describe">,
  setConfig: (key: string, value: string) => Promise<void>,
): Tool[] {
  const get: Tool<Static<typeof getSchema>> = {
    name: "config.get",
    description: "Read Holdfast's settings. Secrets are masked.",
    inputSchema: getSchema,
    repeatable: true,
    effects: () => [],
    async handler({ key }, { lineage, sandboxed }) {
      // A guest sees only the limits on guests.
      const lines = config()
        .describe(sandboxed || lineage.options.sender ? "sandbox" : key)
        .map(([name, value]) => `${name}: ${JSON.stringify(value)}`);
      return { content: lines.join("\n") || "It is not set." };
    },
  };

  const set: Tool<Static<typeof setSchema>> = {
    name: "config.set",
    description: "Change an agent's model, prompt or limits.",
    inputSchema: setSchema,
    effects: ({ key, value }) => [{ kind: "configure", key, value }],
    preview: ({ key, value }) => (value === "" ? `Remove ${key}` : `${key}: ${value}`),
    async handler({ key, value }) {
      await setConfig(key, value);
      return { content: `${value === "" ? "Removed" : "Set"} ${key}.` };
    },
  };

  return [get, set];
}
