// What the conformance suite runs: the built command, used as its owner would, with a model that calls every tool.
import { ok } from "node:assert";
import { install } from "../support/holdfast.ts";

const { MCP_CONFORMANCE_SCENARIO: scenario = "", MCP_CONFORMANCE_CONTEXT: context = "{}" } = process.env;
const { client_id: clientId, client_secret: clientSecret, private_key_pem: privateKey } = JSON.parse(context);
const oauth = {
  clientId,
  clientSecret,
  privateKey,
  grant: scenario.includes("client-credentials") ? "client_credentials" : undefined,
  clientMetadataUrl: scenario.includes("cimd") ? "https://conformance-test.local/client-metadata.json" : undefined,
};
const config = {
  mcpServers: { suite: { url: process.argv.at(-1), oauth } },
  policy: { rules: [{ action: "allow", tool: "mcp.*" }] },
};

const holdfast = await install(
  ({ last }) => {
    if (last.role === "user") return { calls: [{ name: "mcp_search", args: {} }] };
    const found = last.text.match(/^mcp\.suite\.\S+$/gm) ?? [];
    const calls = found.map((tool) => ({
      name: "mcp_call",
      args: { tool, arguments: tool.endsWith("add_numbers") ? { a: 2, b: 3 } : {} },
    }));
    return calls.length > 0 ? { calls } : { text: last.text };
  },
  { config },
);

try {
  for (let logins = 0; ; logins++) {
    const { stdout, code } = await holdfast.run(["agent", "run", "Try every tool."]);
    console.log(stdout);
    ok(code === 0);
    if (!stdout.includes("holdfast mcp login suite") || logins === 2) break;
    const login = holdfast.launch(["mcp", "login", "suite"]);
    const [address] = await login.prints(/^http:\S+(?=\n)/m).catch(() => []);
    if (address) await fetch(address);
    console.log((await login.finished).stderr);
  }
} finally {
  await holdfast.remove();
}
