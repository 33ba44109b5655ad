import { SCOPE_LIST } from "./feishu/manifest.ts";
import { MANIFEST } from "./slack/manifest.ts";
import { manifestFor } from "./teams/manifest.ts";

export interface Question {
  /** Under `channels.NAME`, or else under `section`. */
  key: string;
  section?: string;
  asks: string;
  /** What Enter alone answers. */
  usual?: string;
  /** Set for a secret, which is stored in `.env` under this name. */
  variable?: string;
  /** What the answer must look like, and how to say so. */
  shape?: [RegExp, string];
}

/** What `holdfast setup CHANNEL` says and asks. */
export interface Guide {
  steps: string[];
  manifest?: object;
  /** For a manifest that holds an answer. Without a terminal, there are none. */
  manifestFor?(answers: Record<string, string>): object;
  questions: Question[];
  /** What to do then, if not to pair. */
  next?: string;
}

const GUID: Question["shape"] = [
  /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i,
  "It has 36 characters, four of them dashes.",
];

export const GUIDES: Record<string, Guide> = {
  slack: {
    steps: [
      'At https://api.slack.com/apps choose "Create New App", then "From a manifest", and paste this manifest.',
      'Under "Basic Information", generate an app-level token with the scope connections:write.',
      'Under "Install App", install it to your workspace, and copy the bot token.',
    ],
    manifest: MANIFEST,
    questions: [
      {
        key: "appToken",
        asks: "The app-level token",
        variable: "SLACK_APP_TOKEN",
        shape: [/^xapp-\S+$/, "It starts with xapp-."],
      },
      {
        key: "botToken",
        asks: "The bot token",
        variable: "SLACK_BOT_TOKEN",
        shape: [/^xoxb-\S+$/, "It starts with xoxb-."],
      },
    ],
  },
  teams: {
    steps: [
      'In the Azure portal, create an "Azure Bot" of the type "Single Tenant", and add the channel "Microsoft Teams".',
      "Have a public HTTPS address lead to 127.0.0.1:3978, with a tunnel or a reverse proxy.",
      'Under "Configuration", set the messaging endpoint to that address with /api/messages, and copy both ids.',
      'Under "Manage Password", create a client secret, and copy its value.',
      "At https://dev.teams.microsoft.com/apps create an app, and paste the manifest into its app package editor.",
    ],
    manifestFor: ({ appId = "YOUR-APP-ID" }) => manifestFor(appId),
    questions: [
      { key: "appId", asks: "The Microsoft App ID", shape: GUID },
      { key: "tenantId", asks: "The App Tenant ID", shape: GUID },
      { key: "appSecret", asks: "The client secret's value", variable: "TEAMS_APP_SECRET" },
      { key: "publicUrl", asks: "The messaging endpoint", shape: [/^https:\/\/\S+$/, "It starts with https://."] },
    ],
  },
  discord: {
    steps: [
      'At https://discord.com/developers/applications choose "New Application".',
      'Under "Bot", choose "Reset Token" and copy it. Turn on "Message Content Intent", or it reads little in servers.',
      "Add the bot to a server with the link that the check prints.",
    ],
    questions: [
      {
        key: "token",
        asks: "The bot's token",
        variable: "DISCORD_TOKEN",
        shape: [/^[\w-]+\.[\w-]+\.[\w-]+$/, "It has three parts, with dots between them."],
      },
    ],
  },
  feishu: {
    steps: [
      'At https://open.feishu.cn/app or https://open.larksuite.com/app create a custom app, and add the feature "Bot".',
      'Under "Permissions & Scopes", import these scopes, and release a version.',
      'With the gateway running, choose the persistent connection under "Events & Callbacks", for events and for callbacks.',
      "Add the event im.message.receive_v1 and the callback card.action.trigger, and release another version.",
    ],
    manifest: SCOPE_LIST,
    questions: [
      {
        key: "apiRoot",
        asks: "The site, https://open.feishu.cn or https://open.larksuite.com",
        shape: [/^https?:\/\/[^\s/]+\/?$/, "It is an address without a path."],
      },
      { key: "appId", asks: "The App ID", shape: [/^cli_[\da-f]{16}$/i, "It is cli_ and 16 characters."] },
      { key: "appSecret", asks: "The App Secret", variable: "FEISHU_APP_SECRET" },
    ],
  },
  obsidian: {
    steps: [
      "Have the vault on this computer, in a folder that your sync keeps current. Obsidian need not run here.",
      "Choose a folder in it. Whoever can write there speaks as you, so let nothing else save notes in it.",
    ],
    questions: [
      { key: "vault", section: "notes", asks: "The vault's folder", shape: [/^~?\//, "It starts with / or ~/."] },
      {
        key: "folder",
        asks: "The folder in it where lines are answered",
        usual: "Holdfast",
        shape: [/^(?![/~.])(?!.*\/\.)./, "It is a path within the vault, and not a hidden one."],
      },
    ],
    next: "With `holdfast gateway start` running, write `@holdfast Hello!` in a note there, and press Enter.",
  },
  telegram: {
    steps: [
      "Send /newbot to @BotFather in Telegram, and copy the token that it gives you.",
      "To have the bot answer mentions in groups, also send /setprivacy and choose Disable.",
    ],
    questions: [
      {
        key: "token",
        asks: "The bot's token",
        variable: "TELEGRAM_TOKEN",
        shape: [/^\d+:[\w-]+$/, "It is a number, a colon and letters."],
      },
    ],
  },
};
