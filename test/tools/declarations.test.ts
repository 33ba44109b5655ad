import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { notesTools } from "../../src/notes/tools.ts";
import { builtInTools } from "../../src/tools/index.ts";
import { workbench } from "./workbench.ts";

test("the tools and all their parameters are described in under 4,500 bytes", () => {
  const specs = workbench().tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  expect(Buffer.byteLength(JSON.stringify(specs))).toBeLessThan(4500);
  for (const parameter of specs.flatMap((spec) => Object.values(spec.inputSchema.properties))) {
    expect(parameter).toMatchObject({ type: expect.any(String) });
  }
});

test("every built-in tool, and each of its parameters, is described to the model", () => {
  const config = () => ({ agents: [], acp: {} });
  const tools = [...builtInTools({ config, post: {}, onStop() {} }), ...notesTools(config, [])];
  const described = tools.flatMap(({ name, description, inputSchema, shownSchema = inputSchema }) => [
    [name, description],
    ...Object.entries(shownSchema.properties).map(([key, parameter]) => [`${name} ${key}`, parameter.description]),
  ]);
  expect(described.map(([name]) => name)).toEqual(expect.arrayContaining(["browser.type ref", "notes.move to"]));
  expect(described.filter(([, description]) => !description?.trim())).toEqual([]);
});

test("only the tools that change nothing are repeatable", () => {
  const repeatable = workbench().tools.filter((tool) => tool.repeatable);
  expect(repeatable.map((tool) => tool.name)).toEqual(["fs.read", "fs.readdir", "fs.search"]);
});

test.each([
  ["new/deep/x", "ws/new/deep/x"],
  ["../ws-other/x", "ws-other/x"],
  ["out/x", "ws-other/inner/x"],
  ["out/../x", "ws-other/x"],
  ["missing/../out/x", "ws-other/inner/x"],
  ["dangling", "ws-other/not/yet"],
  ["dangling/x", "ws-other/not/yet/x"],
  ["~/x", "home/x"],
  ["~x", "ws/~x"],
])("a write to %s is judged, and lands, at %s", async (path, real) => {
  const bench = workbench({ "../ws-other/inner/keep": "" });
  vi.stubEnv("HOME", `${bench.root}/home`);
  symlinkSync("../ws-other/inner", bench.path("out"));
  symlinkSync("out/../not/yet", bench.path("dangling"));
  const params = { path, content: "here" };
  expect(await bench.effects("fs.write", params)).toEqual([{ kind: "write", path: `${bench.root}/${real}` }]);
  await bench.call("fs.write", params);
  expect(bench.read(`../${real}`)).toBe("here");
});

test("the handler keeps to the judged path when a link is turned elsewhere in between", async () => {
  const bench = workbench({ inside: "inside", "../outside": "outside" });
  symlinkSync("inside", bench.path("link"));
  const [params, context, tool] = [{ path: "link" }, bench.context(), bench.tool("fs.read")];
  await tool.effects(params, context);
  rmSync(bench.path("link"));
  symlinkSync("../outside", bench.path("link"));
  expect((await tool.handler(params, context)).content).toBe("inside");
});

test("links that lead in a circle are named", async () => {
  const bench = workbench();
  symlinkSync("b", bench.path("a"));
  symlinkSync("a", bench.path("b"));
  await expect(bench.call("fs.read", { path: "a" })).rejects.toThrow("leads in a circle");
});

test("commands declare and show exactly what will run, and where", async () => {
  const bench = workbench();
  mkdirSync(bench.path("../elsewhere"));
  symlinkSync("../elsewhere", bench.path("link"));
  const exec = { command: "make all", cwd: "link", background: true };
  const cwd = `${bench.root}/elsewhere`;
  const effect = { kind: "execute", command: "make all", language: "bash", cwd, confinement: "confined" };
  const job = { ...effect, background: true };
  expect(await bench.effects("shell.exec", exec)).toEqual([job]);
  expect(await bench.effects("shell.exec", { ...exec, network: true })).toEqual([{ ...job, confinement: "network" }]);
  expect(await bench.effects("shell.exec", { ...exec, network: true, unconfined: true })).toEqual([
    { ...job, confinement: "unconfined" },
  ]);
  expect(await bench.preview("shell.exec", exec)).toBe(`# in "${cwd}", in the background\nmake all`);
  expect(await bench.preview("shell.exec", { command: "make all" })).toBe("make all");

  const program = { language: "python", code: "print(1)\nprint(2)" };
  const command = "python:\nprint(1)\nprint(2)";
  expect(await bench.effects("code.execute", program)).toEqual([
    { ...effect, command: program.code, language: "python", cwd: bench.cwd },
  ]);
  expect(await bench.preview("code.execute", program)).toBe(command);
  expect(await bench.effects("shell.job", { id: "1" })).toEqual([]);
});

test("the pipeline's time limit comes after the tool's own", () => {
  const bench = workbench({}, { timeoutMs: 1000, afterEdit: [{ glob: "*", command: "true" }] });
  expect(bench.tool("shell.exec").timeoutMs({})).toBeGreaterThan(120_000);
  expect(bench.tool("shell.job").timeoutMs({ timeoutMs: 500_000 })).toBeGreaterThan(500_000);
  expect(bench.tool("fs.edit").timeoutMs({})).toBeGreaterThan(2000);
});
