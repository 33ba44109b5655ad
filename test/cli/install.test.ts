import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { launchdAgent } from "../../src/cli/service/definitions.ts";
import { installed } from "../support/fixture.ts";

test.runIf(process.platform === "linux")("systemd accepts the unit, which holds no secret", async () => {
  const { root, run, env } = await installed();
  const home = join(root, 'my "100%" $home 家');
  const { code, stdout, stderr } = await run(["gateway", "install"], {
    env: { HOLDFAST_HOME: home, OPENAI_API_KEY: "sk-only-in-this-shell" },
  });
  const path = stdout.trim().replace("Wrote ", "");
  expect([code, path]).toEqual([0, expect.stringContaining(`${root}/.config/systemd/user/holdfast-`)]);
  expect(stderr).toMatch(/OPENAI_API_KEY.*systemctl --user enable --now/s);
  expect(readFileSync(path, "utf8")).not.toContain("sk-only");

  const variables = { ...env, XDG_RUNTIME_DIR: root, SYSTEMD_LOG_LEVEL: "debug" };
  const verified = spawnSync("systemd-analyze", ["--user", "verify", path], { env: variables, encoding: "utf8" });
  expect(verified.status, verified.stderr).toBe(0);
  expect(verified.stdout).toContain(`Environment: HOLDFAST_HOME=${home}\n`);
  expect(verified.stdout).toContain("OOMPolicy: continue");
  expect(verified.stdout).toMatch(/Command Line: .*cli\.js gateway start\n/);
});

test("a launchd agent is a property list that keeps odd paths whole", () => {
  const home = "/Users/A & B/<家>";
  const command = ["/opt/node", `${home}/cli.js`, "gateway", "start"];
  const { text } = launchdAgent({ command, variables: { HOLDFAST_HOME: home }, userHome: home, home, suffix: "" });
  const reader = "import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))";
  expect(JSON.parse(spawnSync("python3", ["-c", reader], { input: text, encoding: "utf8" }).stdout)).toMatchObject({
    Label: "local.holdfast.gateway",
    ProgramArguments: command,
    EnvironmentVariables: { HOLDFAST_HOME: home },
    KeepAlive: { SuccessfulExit: false },
    ExitTimeOut: 90,
    ProcessType: "Interactive",
  });
});
