import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { lines, MB, RAN, type Trials } from "./trials.ts";

/** The file tools, on large files and with large arguments. */
export async function files(trials: Trials): Promise<void> {
  const put = (name: string, text: string): void => writeFileSync(join(trials.home.workspace, name), text);
  put("usual.txt", `${lines(10_000)}needle 0\n`);
  put("lines.txt", `${lines(100 * MB)}needle\n`);
  put("line.txt", `${"word ".repeat(20 * MB)}needle`);
  put("editable.txt", `${lines(15 * MB)}needle\n`);
  put("crlf.txt", `${lines(15 * MB)}needle\n`.replaceAll("\n", "\r\n"));

  await trials.begin("fs.read");
  await trials.usual("10 KB", () => ({ path: "usual.txt" }), "needle");
  await trials.large("15 MB", { path: "editable.txt" }, "Read on");
  await trials.large("the end of 100 MB", { path: "lines.txt", offset: 2 ** 21 }, "needle");
  await trials.large("the end of a 100 MB line", { path: "line.txt", column: 100 * MB }, "needle");

  await trials.begin("fs.search");
  await trials.usual("10 KB", () => ({ path: "usual.txt", pattern: "needle" }), ":needle");
  await trials.large("100 MB", { path: "lines.txt", pattern: "needle" }, ":needle");
  await trials.large("a 100 MB line", { path: "line.txt", pattern: "needle" }, "word needle");

  await trials.begin("fs.write");
  await trials.usual("10 KB", (at) => ({ path: `new-${at}.txt`, content: lines(10_000) }), "Created");
  await trials.large("1 MB", { path: "new.txt", content: lines(MB) }, "Created");
  await trials.large("over 100 MB, refused", { path: "lines.txt", content: "" }, "too large");

  await trials.begin("fs.edit");
  const edit = (path: string, oldText: string, newText = "thread"): object => ({ path, oldText, newText });
  await trials.usual("10 KB", (at) => edit("usual.txt", `needle ${at}`, `needle ${at + 1}`), "Edited");
  await trials.large("1 MB for 1 MB", edit("new.txt", lines(MB), lines(MB).toUpperCase()), "Edited");
  await trials.large("15 MB", edit("editable.txt", "needle"), "Edited");
  await trials.large("15 MB with CRLF", edit("crlf.txt", "needle"), "Edited");
  await trials.large("every line of 15 MB", { ...edit("editable.txt", "fox"), replaceAll: true }, "Edited");
  await trials.large("100 MB, refused", edit("lines.txt", "needle"), "is over 16 MB");

  await trials.begin("fs.delete");
  await trials.usual("10 KB", (at) => ({ path: `new-${at}.txt` }), "Deleted");
  await trials.large("100 MB", { path: "lines.txt" }, "Deleted");
}

/** One folder of 200,000 files, which is also a workspace past what undo covers. */
export async function wideFolder(trials: Trials): Promise<void> {
  fill(join(trials.home.workspace, "usual"), 1, 50);
  fill(join(trials.home.workspace, "wide"), 1, 200_000);

  await trials.begin("fs.readdir");
  await trials.usual("50 entries", () => ({ path: "usual/0" }), "file-49");
  await trials.large("200,000 entries", { path: "wide/0" }, "199000 more");

  await trials.begin("fs.search");
  await trials.large("a folder of 200,000", { glob: "file-199999.txt" }, "file-199999");

  await trials.begin("shell.exec");
  await trials.large("beside a folder of 200,000", { command: "echo ran" }, RAN);
  await trials.large("the same again", { command: "echo ran" }, RAN);

  await trials.begin("fs.delete");
  await trials.large("a folder of 200,000", { path: "wide", recursive: true }, "200000 files");
}

/** Workspaces just under and well over the most that undo covers. */
export async function deepWorkspace(trials: Trials): Promise<void> {
  fill(join(trials.home.workspace, "first"), 100, 100);
  fill(join(trials.home.workspace, "second"), 800, 100);
  await trials.begin("shell.exec");
  await trials.large("the first in 90,000 files", { command: "echo ran" }, RAN);
  await trials.large("the next in 90,000 files", { command: "echo ran" }, RAN);
  await trials.large("removing 10,000 of them", { command: "rm -r first && echo ran" }, RAN);
  await trials.undo("of those 10,000");

  fill(join(trials.home.workspace, "third"), 1100, 100);
  await trials.begin("shell.exec");
  await trials.large("the first in 200,000 files", { command: "echo ran" }, RAN);
  await trials.large("the next in 200,000 files", { command: "echo ran" }, RAN);

  await trials.begin("fs.search");
  await trials.large("the text of 200,000 files", { pattern: "^1099 99$" }, "third/1099/file-99");
}

function fill(root: string, folders: number, filesEach: number): void {
  for (let folder = 0; folder < folders; folder++) {
    mkdirSync(join(root, `${folder}`), { recursive: true });
    for (let file = 0; file < filesEach; file++) {
      // Most are empty, which spares the disk a block for each.
      writeFileSync(`${root}/${folder}/file-${file}.txt`, file % 10 === 9 ? `${folder} ${file}\n` : "");
    }
  }
}
