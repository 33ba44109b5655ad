import { type CallToolResult, type Client, ProtocolError, type RequestOptions } from "@modelcontextprotocol/client";
import type { ListedTool } from "./tool.ts";

/** Added for a server that has resources, so that the model can follow a link in a result. */
export const RESOURCE_TOOLS: ListedTool[] = [
  {
    name: "resources",
    description: "Read one of this server's resources by its uri. Without a uri, list them.",
    inputSchema: { type: "object", properties: { uri: { type: "string" } }, additionalProperties: false },
    ofResources: true,
  },
];

export async function useResources(
  client: Client,
  { uri }: { uri?: string },
  options: RequestOptions,
): Promise<CallToolResult> {
  if (uri) {
    const { contents } = await client.readResource({ uri }, options);
    return { content: contents.map((resource) => ({ type: "resource", resource })) };
  }
  const { resources } = await client.listResources(undefined, options);
  // Many servers have only templates, and some do not know the question.
  const { resourceTemplates } = await client
    .listResourceTemplates(undefined, options)
    .catch((error: unknown) => (error instanceof ProtocolError ? { resourceTemplates: [] } : Promise.reject(error)));
  const templates = resourceTemplates.map((template) => ({ ...template, uri: template.uriTemplate }));
  return { content: [...resources, ...templates].map((resource) => ({ ...resource, type: "resource_link" })) };
}
