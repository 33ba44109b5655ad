// esbuild gives a chunk to each set of `import()` targets that share a module, which spreads a start over 150 small
// files, and Node spends longer on finding those than on running them. So a target that needs one module of a group
// below is made to import the whole group, which then stays in one chunk.
import { relative, resolve } from "node:path";

/** What is always loaded together. A group is its modules and all that they import, less the groups before it. */
const GROUPS = [
  /^src\/cli\/main\.ts$/,
  /^src\/bootstrap\.ts$/,
  // Commands that only talk to a gateway use these too, and must not load the groups below with them.
  /^src\/(config\/logs|core\/(commands|mcp|secrets|time|jobs\/describe|search\/history))\.ts$/,
  /^src\/config\/(load|document|save)\.ts$/,
  /^src\/(store\/open|peers\/join|gateway\/role)\.ts$/,
  /^src\/(runtime\/(runtime|tools\/registry)|tools\/index|channels\/hub|config\/live)\.ts$/,
  /pi-ai\/dist\/(models|api\/(simple-options|transform-messages)|utils\/(provider-retry|streaming-json|error-body|identity|headers|hash|sanitize-unicode))\.js$/,
];

/** Takes the inputs of a metafile, which tell what imports what. */
export function loadTogether(inputs) {
  const roots = GROUPS.map((pattern) => Object.keys(inputs).filter((file) => pattern.test(file)));
  const members = roots.map((files) => neededBy(inputs, files));
  const groupOf = (file) => members.findIndex((group) => group.has(file));
  // The first group is the command itself, which importing would run.
  const importGroups = (files) =>
    [...new Set([...neededBy(inputs, files)].map(groupOf))].filter((group) => group > 0).sort();
  const importsOf = (paths) => paths.map((path) => `import ${JSON.stringify(path)};`).join("");

  function setup(bundler) {
    bundler.onResolve({ filter: /^group:/ }, ({ path }) => ({ namespace: "group", path: path.slice("group:".length) }));
    bundler.onLoad({ filter: /./, namespace: "group" }, ({ path }) => {
      const files = roots[Number(path)];
      const earlier = importGroups(files).filter((group) => group < Number(path));
      const paths = [...earlier.map((group) => `group:${group}`), ...files.map((file) => resolve(file))];
      return { contents: importsOf(paths), resolveDir: "." };
    });
    bundler.onResolve({ filter: /^\.|pi-ai/ }, ({ kind, importer, path }) => {
      if (kind !== "dynamic-import") return;
      const target = inputs[relative(".", importer)].imports.find(({ original }) => original === path)?.path;
      if (target && importGroups([target]).length > 0) return { namespace: "target", path: target };
    });
    bundler.onLoad({ filter: /./, namespace: "target" }, ({ path }) => {
      const groups = importGroups([path]).map((group) => `group:${group}`);
      return { contents: `${importsOf(groups)}export * from ${JSON.stringify(resolve(path))};`, resolveDir: "." };
    });
  }
  return { name: "load-together", setup };
}

function neededBy(inputs, files) {
  const needed = new Set(files);
  for (const file of needed) {
    for (const { path, kind, external } of inputs[file].imports) {
      if (kind !== "dynamic-import" && !external) needed.add(path);
    }
  }
  return needed;
}
