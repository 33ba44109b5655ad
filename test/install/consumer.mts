import { type AgentEvent, createAgent, type Tool } from "holdfast";

const shout: Tool<{ text: string }> = {
  name: "shout",
  description: "Shouts.",
  inputSchema: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
  handler: async ({ text }) => ({ content: text.toUpperCase() }),
};

const events: AsyncIterable<AgentEvent> = createAgent({ tools: [shout] }).runTurn({ message: "Shout" });
for await (const event of events) {
  if (event.type === "text_delta") process.stdout.write(event.text);
}
