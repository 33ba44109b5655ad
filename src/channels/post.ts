import { type Delivery, directRoute, fileKey, type Route, TO_OWNERS } from "../core/channel.ts";
import { originOf } from "../core/family.ts";
import { newId } from "../core/ids.ts";
import { DAY_MS } from "../core/ledger.ts";
import type { Post } from "../core/post.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { People } from "./people.ts";

/** A day longer than a delivery is tried. */
const FILE_KEEP_MS = 4 * DAY_MS;

/** The way out for messages that an agent starts. They go through the outbox, so any process can send them. */
export function postFor(runtime: Runtime, people: People): Post {
  return {
    isOpen: () => Object.keys(people.channels()).length > 0,

    async recipient(to, { lineage: { options }, sandboxed }) {
      const current = options.replyTo ?? originOf(options)?.route ?? options.job?.chat.route;
      if (to === undefined && current) return { route: current, isAnotherPerson: false };
      const [, channel = (await people.owners())[0]?.channel, id] = /^([^:]+)(?::(.+))?$/.exec(to ?? "") ?? [];
      const names = Object.keys(people.channels());
      if (channel === undefined)
        throw new Error(
          "The owner has not been admitted in any channel. `holdfast pairing approve CODE --owner` does that.",
        );
      if (!names.includes(channel)) throw new Error(`There is no channel ${channel}. There is: ${names.join(", ")}.`);
      const role = id === undefined ? "owner" : (await people.find(channel, id))?.role;
      const route: Route =
        id && (role === "owner" || role === "guest") ? directRoute(channel, id) : { channel, address: id ?? TO_OWNERS };
      return { route, isAnotherPerson: sandboxed || role !== "owner" };
    },

    async send(route, sessionKey, text, file) {
      const id = newId("msg");
      const delivery: Delivery = { ...route, id, sessionKey, text, file: file && { name: file.name, fileId: id } };
      const bytes = file ? [{ ...fileKey(id), value: file.data.toString("base64"), keepMs: FILE_KEEP_MS }] : [];
      await runtime.mailroom.post([delivery], bytes);
    },
  };
}
