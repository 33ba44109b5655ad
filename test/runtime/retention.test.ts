import { existsSync, mkdirSync, readdirSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { clockAt } from "../schedules/support.ts";
import { echo, installed } from "../support/fixture.ts";

test("retention prunes unused sessions and old received files and results, and nothing else", async () => {
  const holdfast = await installed(echo);
  const { home, root, workspace } = holdfast;
  const at = async (time) => {
    const gateway = await holdfast.gateway(clockAt(time));
    return { ...gateway, client: await gateway.socket() };
  };
  const first = await at("2031-01-01T12:00Z");
  for (const sessionKey of ["old", "used"]) await first.client.ask("Hi", { sessionKey });
  const guest = await first.client.request("session.ensure", { sessionKey: "guest", sandboxed: true });
  await first.kill("SIGTERM");
  const second = await at("2031-01-25T12:00Z");
  await second.client.ask("Hi", { sessionKey: "used" });
  await second.kill("SIGTERM");

  const put = (path, day) => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, "");
    utimesSync(path, new Date(day), new Date(day));
  };
  put(join(guest.workspace, "note"), "2031-01-01");
  put(join(home, "streams/old.jsonl"), "2031-01-01");
  put(join(home, "output/session/old.txt"), "2031-01-01");
  put(join(home, "output/session/new.txt"), "2031-02-01");
  put(join(workspace, "received/0123abcd-old.pdf"), "2031-01-01");
  put(join(workspace, "received/0123abcd-new.pdf"), "2031-02-01");
  put(join(workspace, "received/mine.pdf"), "2031-01-01");
  put(join(root, "elsewhere/0123abcd-old.pdf"), "2031-01-01");
  mkdirSync(join(home, "sandboxes/linked"));
  symlinkSync(join(root, "elsewhere"), join(home, "sandboxes/linked/received"));

  holdfast.configure({ config: { retention: { sessionDays: 30, fileDays: 7 } } });
  const third = await at("2031-02-05T12:00Z");
  await third.prints(/Pruned/);
  expect((await third.client.request("session.list")).sessions.map(({ key }) => key)).toEqual(["used"]);
  expect(existsSync(guest.workspace)).toBe(false);
  expect(readdirSync(join(home, "streams"))).toEqual([]);
  expect(readdirSync(join(home, "output/session"))).toEqual(["new.txt"]);
  expect(readdirSync(join(workspace, "received"))).toEqual(["0123abcd-new.pdf", "mine.pdf"]);
  expect(readdirSync(join(root, "elsewhere"))).toHaveLength(1);
});
