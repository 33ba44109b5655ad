// Bundles the command and the library into dist/, with their types and the licences of what they contain.
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { buildPage } from "./build-page.mjs";
import { loadTogether } from "./load-together.mjs";
import { notices } from "./notices.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const destination = process.argv[2] ?? "dist";
// Built beside its place and then moved, so that a failed build leaves the last good one.
const folder = mkdtempSync(`${destination}.`);

try {
  const options = {
    entryPoints: {
      cli: "src/cli/main.ts",
      index: "src/index.ts",
      convert: "src/tools/web/convert/main.ts",
      "sqlite-chores": "src/store/sqlite-chores.ts",
    },
    outdir: folder,
    chunkNames: "chunks/[name]-[hash]",
    bundle: true,
    splitting: true,
    minify: true,
    format: "esm",
    platform: "node",
    target: "node20",
    external: Object.keys(manifest.dependencies),
    alias: {
      // Its web build leaves out a second copy of undici.
      "@discordjs/rest": "./node_modules/@discordjs/rest/dist/web.mjs",
      // From its ES build, only the WebSocket client is bundled. That build still reads __dirname.
      "@larksuiteoapi/node-sdk": "@larksuiteoapi/node-sdk/es/index.js",
    },
    plugins: [{ name: "discord-socket", setup: replaceDiscordSocket }],
    define: { __dirname: "import.meta.dirname" },
    legalComments: "none",
    metafile: true,
    logLevel: "warning",
    // Such an import still decides which chunk a module goes in.
    logOverride: { "ignored-bare-import": "silent" },
  };
  const { inputs } = (await build({ ...options, minify: false, write: false })).metafile;
  const { metafile } = await build({ ...options, plugins: [...options.plugins, loadTogether(inputs)] });
  const page = await buildPage(join(folder, "page"));
  Object.keys(metafile.outputs).forEach(provideRequire);
  writeFileSync(join(folder, "THIRD_PARTY_NOTICES.txt"), notices({ ...inputs, ...page.inputs }));
  declareLibrary(join(folder, "types"));
  rmSync(destination, { recursive: true, force: true });
  for (const path of [folder, join(folder, "cli.js")]) chmodSync(path, 0o755);
  renameSync(folder, destination);
} finally {
  rmSync(folder, { recursive: true, force: true });
}

function replaceDiscordSocket(bundler) {
  const path = join(process.cwd(), "src/channels/discord/socket.ts");
  bundler.onResolve({ filter: /^ws$/ }, ({ importer }) => (importer.includes("@discordjs/ws") ? { path } : undefined));
}

/** Bundled CommonJS packages call require() for Node's own modules. Making one in every chunk would slow each start. */
function provideRequire(file) {
  const code = readFileSync(file, "utf8");
  if (!/\brequire\b/.test(code)) return;
  const definition =
    'import{createRequire as requireFrom}from"node:module";const require=requireFrom(import.meta.url);';
  writeFileSync(file, code.replace(/^(#!.*\n)?/, `$1${definition}\n`));
}

/** The compiler declares every module. Only those that the library's exports lead to are kept. */
function declareLibrary(destination) {
  const all = `${destination}.all`;
  const flags = ["--declaration", "--emitDeclarationOnly", "--noCheck", "--outDir", all];
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", ...flags], { stdio: "inherit" });
  const needed = new Set(["index.d.ts"]);
  for (const file of needed) {
    cpSync(join(all, file), join(destination, file));
    for (const [, path] of readFileSync(join(all, file), "utf8").matchAll(/"(\.\.?\/[^"]+)\.[jt]s"/g)) {
      needed.add(join(dirname(file), `${path}.d.ts`));
    }
  }
  rmSync(all, { recursive: true });
}
