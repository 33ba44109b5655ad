import { obj, opt, type Static } from "@earendil-works/pi-schema";
import type { Report } from "../problems.ts";
import { count, text, url } from "./fields.ts";

export const store = obj(
  {
    type: opt(text("The name of a store that a plugin adds.")),
    url: opt(url("A PostgreSQL database, which any number of gateways can share. Default: SQLite in the home folder.")),
  },
  { description: "Where sessions are kept." },
);

export const retention = obj(
  {
    sessionDays: opt(count("Deletes a session that has not been used for this many days. Default: never.")),
    fileDays: opt(count("Deletes received files, long results and stream logs after this many days. Default: never.")),
  },
  { description: "What a gateway prunes." },
);

export function checkStore({ type, url }: Static<typeof store>, report: Report): void {
  if (url === undefined) return;
  const path = ["store", "url"];
  // A Unix socket's address has no host, which URL does not allow after a user.
  const parsed = /^postgres(ql)?:\/\/[!-~]*$/.test(url) && URL.parse(url.replace("@/", "@socket/"));
  // A slash in the password would make the rest of it the database's name, which errors show.
  if (!parsed || parsed.pathname.includes("@")) {
    const encoding = "Percent-encode special characters in the password";
    report({ path, message: `expected an address such as postgres://user:password@host/database. ${encoding}` });
  } else if (type !== undefined) report({ path, message: "this cannot be set together with store.type" });
}
