import { bool, int, obj, opt, type Static, str } from "@earendil-works/pi-schema";
import type { Config } from "../../core/config.ts";
import type { Tool, ToolContext } from "../../core/tool.ts";
import { parseAddress } from "../web/address.ts";
import type { Reach } from "../web/dial.ts";
import { offsetParameter, urlParameter } from "../web/index.ts";
import type { Browser } from "./browser.ts";
import { findExecutable, whyMissing } from "./executable.ts";
import type { Action, Visit } from "./visit.ts";

const openSchema = obj({ url: urlParameter });
const snapshotSchema = obj({ offset: offsetParameter });
const ref = int({ description: "Its [n] in the snapshot" });
const typeSchema = obj({
  ref,
  text: str({ description: "New text, or the option" }),
  submit: opt(bool({ description: "Then press Enter" })),
});

export function browserTools(
  config: () => Config,
  reach: () => Reach,
  onStop: (close: () => Promise<void>) => void,
  awaitsApproval: (sessionKey: string) => Promise<boolean>,
): Tool[] {
  let loaded: Promise<Browser> | undefined;
  onStop(async () => (await loaded)?.close());
  function browser(): Promise<Browser> {
    loaded ??= import("./browser.ts").then(({ Browser }) => new Browser(config, reach, awaitsApproval));
    return loaded;
  }
  const use = async <Value>(context: ToolContext, work: (visit: Visit) => Value | Promise<Value>): Promise<Value> =>
    (await browser()).use(context, work);

  // It is asked before every model call, so the disk is searched only when the setting is new.
  let searched: { setting: string | undefined; found: boolean } | undefined;
  function offered(): boolean {
    const { browser: settings, env } = config();
    if (!searched || searched.setting !== settings.executable) {
      searched = { setting: settings.executable, found: !!findExecutable(settings.executable, env.PATH) };
    }
    return searched.found;
  }

  const open: Tool<Static<typeof openSchema>> = {
    name: "browser.open",
    description: "Open a page in a browser, if it needs JavaScript or a form. Gives a snapshot.",
    inputSchema: openSchema,
    effects: ({ url }) => [{ kind: "fetch", url: parseAddress(url).href }],
    preview: ({ url }) => `Open ${parseAddress(url)}`,
    async handler({ url }, context) {
      (await browser()).admit(context);
      return use(context, (visit) => visit.open(parseAddress(url)));
    },
    async diagnose() {
      const { browser: settings, env, home } = config();
      const executable = findExecutable(settings.executable, env.PATH);
      if (!executable && settings.executable) throw new Error(whyMissing(settings.executable));
      if (!executable) return `not offered. ${whyMissing(undefined)}`;
      return (await import("./trial.ts")).tryBrowser(executable, home);
    },
  };

  const snapshot: Tool<Static<typeof snapshotSchema>> = {
    name: "browser.snapshot",
    description: "Read the open page.",
    inputSchema: snapshotSchema,
    effects: () => [],
    handler: ({ offset = 0 }, context) => use(context, (visit) => visit.snapshot(offset)),
  };

  const screenshot: Tool = {
    name: "browser.screenshot",
    description: "See the open page as an image.",
    inputSchema: obj({}),
    effects: () => [],
    handler: (_, context) => use(context, (visit) => visit.screenshot()),
  };

  const acting: Pick<Tool<Action>, "effects" | "preview" | "handler"> = {
    effects: (_, context) => use(context, ({ url }) => [{ kind: "act", url }]),
    preview: (action, context) => use(context, (visit) => visit.preview(action, context.callId)),
    handler: (action, context) => use(context, (visit) => visit.act(action, context.callId)),
  };
  const click: Tool<Action> = {
    name: "browser.click",
    description: "Click an element of the open page.",
    inputSchema: obj({ ref }),
    ...acting,
  };
  const type: Tool<Action> = {
    name: "browser.type",
    description: "Fill a field, or choose in a select.",
    inputSchema: typeSchema,
    ...acting,
  };

  return [open, snapshot, click, type, screenshot].map((tool) => ({ ...tool, offered }));
}
