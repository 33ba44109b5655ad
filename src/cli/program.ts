/** Every command and its flags. Each is imported only when it is the one that runs. */
import { Command, Option } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { exampleOf } from "./examples.ts";

export const program = new Command("holdfast")
  .description("A self-hosted AI agent. With no command, it is `agent chat`, and takes its flags.")
  .version(manifest.version)
  .option("--config <file>", "use this configuration file")
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError("Add --help to see what is on offer.")
  .helpCommand(true)
  .addHelpText("afterAll", ({ command }) => `\nExample:\n  ${exampleOf(command)}`)
  .exitOverride();

/** The handler gets the flags, global ones included, and then the arguments. */
function runs<Name extends string>(
  load: () => Promise<Record<NoInfer<Name>, (...given: never[]) => Promise<void>>>,
  name: Name,
): (this: Command) => Promise<void> {
  return async function () {
    await (await load())[name](...([this.optsWithGlobals(), ...this.processedArgs] as never[]));
  };
}

function listing(parent: Command, usage: string, description: string, isDefault = false): Command {
  return parent.command(usage, { isDefault }).description(description).option("--json", "print JSON");
}

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

function conversation(parent: Command, usage: string, description: string): Command {
  return parent
    .command(usage)
    .description(description)
    .option("--agent <id>", "talk to this agent")
    .option("--session <key>", "use this session")
    .option("--cwd <dir>", "work in this folder, in a session of its own")
    .option("--model <provider/model>", "use this model");
}

program
  .allowExcessArguments()
  .allowUnknownOption()
  .action(async function (this: Command) {
    if (this.args[0]?.includes(" ")) this.error('error: to send a message, run: holdfast agent run "TEXT"');
    // Commander looks for a misspelt command only where there is no default action.
    if (this.args[0]?.startsWith("-") === false) (this as Command & { unknownCommand(): never }).unknownCommand();
    await chat.parseAsync(this.args, { from: "user" });
  });
const group = (name: string, description: string): Command =>
  program.command(name).description(description).allowExcessArguments(false);

const reports = () => import("./commands/reports.ts");
const agent = group("agent", "talk to an agent");
const chat = conversation(agent, "chat", "chat in the terminal");
chat.action(runs(() => import("./commands/chat.ts"), "chat"));
conversation(agent, "run [text...]", "take one turn; piped input is attached")
  .showHelpAfterError("Put -- before a text that starts with a dash. --help lists the flags.")
  .option("--attach <file>", "attach a text file or an image; may be repeated", collect)
  .option("--request-id <id>", "a repeated id is the same turn")
  .option("--wait-for-approval", "without a terminal, wait for `holdfast approvals` instead of denying")
  .option("--json", "print one event a line")
  .action(runs(() => import("./commands/run.ts"), "run"));
listing(agent, "list", "list the agents").action(runs(reports, "agents"));

group("setup", "choose a provider and a model, or connect a chat app")
  .argument("[channel]", "such as slack or telegram")
  .action(runs(() => import("./commands/setup.ts"), "setup"));
group("demo", "take a one-minute tour with a scripted model")
  .addOption(new Option("--doomed <folder>").hideHelp())
  .action(runs(() => import("./commands/demo.ts"), "demo"));
listing(program, "doctor", "find what would keep a turn from being answered")
  .allowExcessArguments(false)
  .action(runs(reports, "doctor"));
listing(program, "usage", "show tokens and cost")
  .allowExcessArguments(false)
  .option("--by <names>", "a row for each day, agent, session or model; or several, with commas", "model")
  .option("--session <key>", "count only this session")
  .option("--agent <id>", "count only this agent")
  .option("--model <provider/model>", "count only this model")
  .option("--from <day>", "count from this day on, as 2027-03-15")
  .option("--to <day>", "count up to this day")
  .action(runs(() => import("./commands/usage.ts"), "usage"));

group("acp", "serve the Agent Client Protocol on stdio, for editors")
  .option("--agent <id>", "talk to this agent")
  .action(runs(() => import("./commands/acp.ts"), "serve"));

const serving = () => import("./commands/gateway.ts");
const gateway = group("gateway", "run the WebSocket and HTTP server");
gateway
  .command("start")
  .description("run it in the foreground")
  .option("--port <port>", "listen on this port")
  .option("--host <address>", "listen on this address")
  .action(runs(serving, "start"));
gateway
  .command("link")
  .description("print a one-time link that signs a browser in to the web page")
  .option("--url <address>", "where the browser reaches the gateway, such as a proxy")
  .action(runs(serving, "link"));
gateway.command("stop").description("stop it, and wait until it has gone").action(runs(serving, "stop"));
listing(gateway, "status", "show whether it runs").action(runs(serving, "status"));

gateway
  .command("install")
  .description("write a systemd user unit or a launchd agent that keeps it running")
  .option("--print", "print it instead")
  .action(runs(() => import("./commands/install.ts"), "install"));

const jobs = () => import("./commands/cron.ts");
const cron = group("cron", "schedule jobs");
function scheduling(usage: string, description: string): Command {
  return listing(cron, usage, description)
    .option("--every <duration>", "at this interval, such as 30m or 2h")
    .option("--cron <expression>", 'at these local times, such as "0 9 * * 1-5"')
    .option("--tz <zone>", "in this time zone instead of yours")
    .option("--agent <id>", "as this agent")
    .option("--model <provider/model>", "with this model")
    .option("--cwd <dir>", "in this folder")
    .option("--session <key>", "report to this session instead of main")
    .option("--allow-host <host>", "let it fetch from this host unasked; may be repeated", collect)
    .option("--allow-command <command>", "let it run this command unasked; may be repeated", collect)
    .option("--network", "let its commands use the network");
}
scheduling("add", "add a job; give one of --at, --every and --cron")
  .requiredOption("--message <text>", "the task")
  .option("--at <time>", "once: at an ISO 8601 time, or after a delay such as 20m")
  .option("--verbatim", "deliver the message as it is, with no model call")
  .option("--precondition <command>", "run this first; exit 0 goes on, and exit 1 ends the run quietly")
  .option("--id <id>", "choose its id")
  .option("--name <name>", "choose the name that is shown")
  .option("--paused", "add it paused")
  .action(runs(jobs, "add"));
scheduling("heartbeat", "add a job that goes through HEARTBEAT.md, by default every 30m").action(
  runs(jobs, "heartbeat"),
);
listing(cron, "list", "list the jobs").action(runs(jobs, "list"));
listing(cron, "history <id>", "show whether each run ran, worked and was delivered").action(runs(jobs, "history"));
listing(cron, "run <id>", "run one now").action(runs(jobs, "run"));
listing(cron, "pause <id>", "skip its slots from now on").action(runs(jobs, "pause"));
listing(cron, "resume <id>", "take it up again").action(runs(jobs, "resume"));
cron.command("remove <id>").description("remove one, with its history").action(runs(jobs, "remove"));

const settings = () => import("./commands/config.ts");
const config = group("config", "read and change settings");
listing(config, "get [key]", "show the settings under a key").action(runs(settings, "get"));
config.command("set <key> <value>").description('change one setting; "" removes it').action(runs(settings, "set"));
listing(config, "validate", "check the configuration").action(runs(settings, "validate"));
listing(config, "schema", "print the JSON Schema").action(runs(settings, "schema"));

const sessions = () => import("./commands/sessions.ts");
const session = group("session", "look at conversations");
listing(session, "list", "list them, the latest first")
  .option("--limit <count>", "show this many; 100 by default, and all with --json")
  .addOption(new Option("--all", "show every one").conflicts("limit"))
  .action(runs(sessions, "list"));
listing(session, "get <key>", "show one, with its conversation").action(runs(sessions, "get"));
listing(session, "export <key>", "print its whole log as JSON")
  .option("--markdown", "print the conversation as Markdown instead")
  .action(runs(sessions, "exportSession"));
session
  .command("undo <key>")
  .description("take back its last turn's changes to files; repeat to go further back")
  .action(runs(sessions, "undo"));
session.command("delete <key>").description("delete one for good").action(runs(sessions, "remove"));

const knowledge = () => import("./commands/memory.ts");
const searching = (parent: Command, description: string): Command =>
  listing(parent, "search <words...>", description).option("--limit <count>", "show this many; 20 by default");
const inWorkspace = (command: Command): Command =>
  command.option("--agent <id>", "in this agent's workspace").option("--cwd <dir>", "in this folder");
searching(session, "find the messages that hold all the words, the best first")
  .option("--session <key>", "only in this session")
  .action(runs(knowledge, "searchSessions"));
inWorkspace(searching(group("memory", "look at an agent's notes"), "find the notes that hold all the words")).action(
  runs(knowledge, "searchMemory"),
);
const skills = group("skills", "manage instructions that an agent reads when it needs them");
inWorkspace(listing(skills, "list", "list them, and what each lacks", true)).action(runs(knowledge, "listSkills"));
inWorkspace(listing(skills, "add <source>", "copy skills from a folder or a git address; nothing is run"))
  .option("--only <name>", "take just this one")
  .option("--replace", "replace those that are already there")
  .action(runs(knowledge, "addSkills"));
inWorkspace(skills.command("remove <name>").description("delete one")).action(runs(knowledge, "removeSkill"));

const answers = () => import("./commands/approvals.ts");
const approvals = group("approvals", "answer requests, and take back what is always allowed");
listing(approvals, "list", "list the pending requests", true).action(runs(answers, "list"));
approvals
  .command("approve <id>")
  .description("allow a call, and show the rest of its turn")
  .option("--always", "allow the same call from now on")
  .action(runs(answers, "approve"));
approvals
  .command("deny <id> [reason...]")
  .description("refuse a call, and show the rest of its turn")
  .action(runs(answers, "deny"));
listing(approvals, "explain <tool> [args]", "say which rule decides a call; args are JSON, or its first parameter")
  .option("--agent <id>", "as this agent")
  .option("--session <key>", "in this session, as it stands")
  .option("--cwd <dir>", "in this folder's session")
  .option("--sender <id>", "for this person instead of the owner")
  .action(runs(answers, "explain"));
listing(approvals, "grants", "list what is always allowed").action(runs(answers, "grants"));
approvals.command("revoke <id>").description("remove a grant").action(runs(answers, "revoke"));

const servers = () => import("./commands/mcp.ts");
const mcp = group("mcp", "look at MCP servers, and log in to them");
listing(mcp, "list [server]", "list the servers, or the tools of one", true)
  .option("--check", "start each server, to see whether it works")
  .action(runs(servers, "list"));
mcp.command("login <server>").description("log in with OAuth").action(runs(servers, "login"));
mcp.command("logout <server>").description("delete a server's tokens").action(runs(servers, "logout"));

const people = () => import("./commands/pairing.ts");
const pairing = group("pairing", "choose who may write in from chat apps");
listing(pairing, "list", "list who is admitted or waiting", true).action(runs(people, "list"));
pairing
  .command("approve <code>")
  .description("admit the person who was given this code")
  .addOption(new Option("--owner", "with all your rights").conflicts("guest"))
  .option("--guest", "in a sandbox (the default)")
  .action(runs(people, "approve"));
pairing.command("deny <code>").description("ignore that person from now on").action(runs(people, "deny"));
pairing.command("revoke <channel:id>").description("make a person a stranger again").action(runs(people, "revoke"));

const moving = group("import", "move in from another program");
listing(moving, "openclaw [dir]", "bring an OpenClaw installation over; it shows its plan first")
  .option("--dry-run", "only show the plan")
  .option("-y, --yes", "do not ask")
  .option("--owner <channel:id>", "this account in a chat app is yours; may be repeated", collect)
  .action(runs(() => import("./commands/import.ts"), "openclaw"));

const storage = () => import("./commands/store.ts");
const store = group("store", "back up, restore, and move to PostgreSQL");
store.command("backup <file>").description("copy the store to a new file").action(runs(storage, "backup"));
store.command("copy").description("copy the SQLite store to store.url, and verify it").action(runs(storage, "copy"));
store.command("restore <file>").description("replace the store with a backup").action(runs(storage, "restore"));
