import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { POSTGRES_BIN } from "./postgres.ts";

const onLinux = process.platform === "linux";
const found = (program: string) => spawnSync("sh", ["-c", `command -v ${program}`]).status === 0;

/** What some tests run besides Node: its Debian package, and what gives away a file that needs it. */
const PROGRAMS = [
  { debian: "tmux", here: found("tmux"), sign: /openTerminal/ },
  { debian: "postgresql", here: POSTGRES_BIN, sign: /withPostgres|startPostgres/ },
  {
    debian: "bubblewrap",
    // In many containers it is there, but may not make its namespaces.
    here: !onLinux || spawnSync("bwrap", ["--unshare-all", "--ro-bind", "/", "/", "true"]).status === 0,
    sign: /confine|precondition|--allow-command|doctor/i,
  },
  { debian: "procps", here: found("ps"), sign: /isRunning|allGone|"ps"/ },
  { debian: "git", here: found("git"), sign: /"git"|\bgit (init|commit)/ },
  { debian: "python3", here: found("python3"), sign: /python/ },
  { debian: "openssl", here: found("openssl"), sign: /"openssl"/ },
  { debian: "systemd", here: !onLinux || found("systemd-analyze"), sign: /systemd-analyze/ },
];

/** The test files that this machine cannot run, leaving aside the `others`, and a notice that names them. */
export function unrunnable(others: (file: string) => boolean) {
  const missing = PROGRAMS.filter(({ here }) => !here);
  const files = readdirSync("test", { recursive: true, encoding: "utf8" })
    .map((name) => `test/${name}`)
    .filter((file) => file.endsWith(".test.ts") && !others(file))
    .filter((file) => missing.some(({ sign }) => sign.test(readFileSync(file, "utf8"))))
    .sort();
  const packages = missing.map(({ debian }) => debian).join(" ");
  const notice = [
    `${files.length} test files are LEFT OUT, because they need programs that this machine lacks or cannot run:`,
    ...files.map((file) => `  ${file}`),
    `To run them too, install these. On Debian: sudo apt-get install ${packages}`,
  ].join("\n");
  return { files, notice };
}
