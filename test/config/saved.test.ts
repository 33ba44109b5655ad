import { expect, test } from "vitest";
import { setConfigValue, storeSecret } from "../../src/config/edit.ts";
import { userHome } from "./home.ts";

test.each([
  ["K=pass#word", "pass#word"],
  ["K=#start", "#start"],
  ["K=two words # why", "two words"],
  ["K= # later", ""],
  ["K= ", ""],
  ['K="a # b" # why', "a # b"],
  ['K="say \\"hi\\"\\n"', 'say "hi"\n'],
  ["K='C:\\new'", "C:\\new"],
  ['K="one\n# two\nX=3"', "one\n# two\nX=3"],
  ["export\tK\t=\tv\t", "v"],
  ["K\u00a0=\u00a0钥匙\u00a0", "钥匙"],
  ["K=old\n  # K=older\nK=a=b", "a=b"],
])("in .env, %j is read, and leaves the next line alone", async (line, value) => {
  const { source, load } = userHome(undefined, { dotenv: `${line}\nNEXT=1` });
  const { env, warnings } = await load();
  expect([env, warnings]).toEqual([{ ...source.env, K: value, NEXT: "1" }, []]);
  await storeSecret(source, "K", "new");
  expect((await load()).env).toEqual({ ...source.env, K: "new", NEXT: "1" });
});

test.each([
  ["K: hunter2", "this line is ignored"],
  ["set K=hunter2", "this line is ignored"],
  ["K＝hunter2", "this line is ignored"],
  ['K="hunter2', "this line is ignored"],
  ["K=“hunter2”", "K: curly quotes"],
  [`K=\${HOME}/hunter2`, "K: variables are not expanded"],
  ["openai_api_key=hunter2", "openai_api_key: write this name in capitals"],
])("in .env, %j is pointed out without its value", async (line, warning) => {
  const { env, warnings } = await userHome(undefined, { dotenv: `A="1\n2"\n\n${line}\nNEXT="1"` }).load();
  expect(warnings).toEqual([expect.stringContaining(`.env:4: ${warning}`)]);
  expect(warnings[0]).not.toContain("hunter2");
  expect(env.NEXT).toBe("1");
});

test("a file that was saved as UTF-16 is refused with the remedy", async () => {
  const wide = (text) => Buffer.from(`\uFEFF${text}\r\n`, "utf16le");
  const remedy = "this is not UTF-8 text; save it as UTF-8.";
  expect(await userHome(undefined, { dotenv: wide("NAME=主机") }).problems()).toEqual([`.env: ${remedy}`]);
  const { source, problems } = userHome(wide("gateway: { port: 2 }"));
  await expect(setConfigValue(source, "gateway.port", "1")).rejects.toThrow(remedy);
  expect(await problems()).toEqual([`holdfast.yaml: ${remedy}`]);
});

test("a number in quotes is a number", async () => {
  expect((await userHome('gateway: { port: "8080" }').load()).gateway.port).toBe(8080);
});

test.each([
  ["“Be brief.”", "“Be brief.”"],
  ["|\n      Note：好\n      \u3000缩进", "Note：好\n\u3000缩进\n"],
])("a prompt may be %j", async (written, systemPrompt) => {
  const { load } = userHome(`agents:\n  defaults:\n    systemPrompt: ${written}\n`);
  expect((await load()).defaultAgent).toMatchObject({ systemPrompt });
});
