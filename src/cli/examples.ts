import type { Command } from "commander";

/** What follows each command's name in the example at the end of its help. */
const EXAMPLES: Record<string, string> = {
  "": "--cwd ~/my-project",
  "agent chat": "--cwd ~/my-project",
  "agent run": '"Review this" --attach calc.py',
  "agent list": "--json",
  setup: "slack",
  doctor: "--json",
  usage: "--by day,model --from 2027-03-01",
  acp: "--agent main",
  "gateway start": "--port 8080",
  "gateway install": "--print",
  "cron add": '--cron "0 7 * * *" --message "Brief me on the weather"',
  "cron heartbeat": "--every 1h",
  "cron history": "briefing",
  "cron run": "briefing",
  "cron pause": "briefing",
  "cron resume": "briefing",
  "cron remove": "briefing",
  "config get": "agents.defaults",
  "config set": "agents.defaults.model anthropic/claude-sonnet-4-6",
  "session get": "main",
  "session export": "main --markdown",
  "session undo": "main",
  "session delete": "main",
  "session search": "dentist appointment",
  "memory search": "birthday",
  "skills add": "./skills --only weather",
  "skills remove": "weather",
  "approvals approve": "ap_3ce1b2cc216a778 --always",
  "approvals deny": "ap_3ce1b2cc216a778 use the other branch",
  "approvals explain": 'shell.exec "npm test"',
  "approvals revoke": "gr_5d41402abc4b2a76",
  "mcp list": "--check",
  "mcp login": "linear",
  "mcp logout": "linear",
  "pairing approve": "K7QM2XPA --guest",
  "pairing deny": "K7QM2XPA",
  "pairing revoke": "telegram:1234",
  "store backup": "holdfast-backup.db",
  "store restore": "holdfast-backup.db",
  "import openclaw": "~/.openclaw --dry-run",
};

/** A group shows the example of its first command. */
export function exampleOf(command: Command): string {
  const path = pathOf(command).join(" ");
  const [first] = command.commands;
  return first && path !== "" ? exampleOf(first) : ["holdfast", path, EXAMPLES[path]].filter(Boolean).join(" ");
}

function pathOf(command: Command): string[] {
  return command.parent ? [...pathOf(command.parent), command.name()] : [];
}
