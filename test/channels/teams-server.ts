/** Microsoft's key server, sign-in, Bot Connector, Graph and SharePoint, as strict as their documentation. */
import { generateKeyPairSync, sign } from "node:crypto";
import type { Json } from "../support/model-server/types.ts";
import { decodeEntities, freePort, Refusal, reply, type Shown, type StandIn, startScene } from "./stand-in.ts";

const guid = (digit: number) => "00000000-0000-4000-8000-00000000000".concat(String(digit));
export const APP = { appId: guid(8), tenantId: guid(9), appSecret: "a-teams-secret-for-tests" };
export const CHANNEL = "19:general@thread.tacv2";
const BOT = { id: `28:${APP.appId}`, name: "Holdfast" };
const TOKENS = { "https://api.botframework.com/.default": "bot", "https://graph.microsoft.com/.default": "graph" };
const keyPair = () => generateKeyPairSync("rsa", { modulusLength: 2048 });
const [TEAMS_KEY, OTHER_KEY] = [keyPair(), keyPair()];

export interface Forgery {
  claims?: Json;
  header?: Json;
  /** Signs with the key that is published for another channel. */
  otherKey?: boolean;
}

/** The text that a message's HTML stands for. It throws at any tag that could mention someone or load something. */
export function parseTeamsHtml(html: string): string {
  const text = html.replace(/<br>|<\/?pre>/g, "\n").replace(/<\/?(b|i|s|code|blockquote|a)>|<a href="[^"<>]*">/g, "");
  if (/[<>]/.test(text) || /\n/.test(html.replace(/<pre>[^<]*<\/pre>/g, ""))) throw new Refusal(`bad HTML: ${html}`);
  return decodeEntities(text);
}

export async function startTeams() {
  let next = 1_700_000_000_000;
  const port = await freePort();
  const files = new Map<string, Buffer>();
  const state = { graph: true, keys: true, calls: [] as string[] };
  const directPlace = (person: string) => `a:${person}`;

  function contentOf({ text, textFormat, entities, attachments: [attachment] = [] }: Json): Partial<Shown> {
    scene.demand(!text !== !attachment, "Activity resulted into multiple skype activities");
    scene.demand(!entities, "the message could mention someone");
    if (text) {
      scene.demand(textFormat === "xml" && text.length * 2 <= 80_000, "MessageSizeTooBig, or not HTML");
      const [, url, name] = /^<a href="([^"]+\/sharepoint\/[^"]+)">(.+)<\/a>$/.exec(text) ?? [];
      return { text: parseTeamsHtml(text), raw: text, buttons: [], file: url && { name, data: files.get(url) } };
    }
    const { contentType, contentUrl, content, name } = attachment;
    if (contentType.endsWith("file.info")) return { file: { name, data: files.get(contentUrl) } };
    if (contentType.startsWith("image/"))
      return { file: { name, data: Buffer.from(contentUrl.split(",")[1], "base64") } };
    if (contentType.endsWith("file.consent")) return { text: `Allow ${name}?`, raw: JSON.stringify(content) };
    const words = content.body.map(({ inlines }) => inlines[0].text).join("\n");
    return { text: words, raw: words, buttons: content.actions.map((it) => ({ label: it.title, value: it.verb })) };
  }

  const scene = await startScene(async ({ url, method, headers }, params, response) => {
    const path = decodeURIComponent(url);
    const fail = (status: number, code: string, more = {}) => reply(response, status, { error: { code } }, more);
    const bears = (token?: string) =>
      scene.demand(headers.authorization === (token && `Bearer ${token}-token`), `the wrong token went to ${path}`);
    state.calls.push(path);
    if (path === "/v1/.well-known/keys") {
      const published = Object.entries({ msteams: TEAMS_KEY, webchat: OTHER_KEY });
      const keys = published.map(([kid, pair]) => ({
        ...pair.publicKey.export({ format: "jwk" }),
        kid,
        endorsements: [kid],
      }));
      return state.keys ? reply(response, 200, { keys }) : fail(503, "Unavailable");
    }
    if (path === `/${APP.tenantId}/oauth2/v2.0/token`)
      return params.client_secret === APP.appSecret && params.client_id === APP.appId
        ? reply(response, 200, { access_token: `${TOKENS[params.scope]}-token`, expires_in: 3599 })
        : reply(response, 401, { error_description: "AADSTS7000215: Invalid client secret provided. Trace ID: 1" });
    if (path.startsWith("/sharepoint/")) {
      bears(undefined);
      if (method === "GET") return void response.end(files.get(scene.url + path));
      const { length } = params.bytes;
      scene.demand(headers["content-range"] === `bytes 0-${length - 1}/${length}`, "invalidRange");
      files.set(scene.url + path, params.bytes);
      return reply(response, 201, {});
    }
    if (path.startsWith("/v1.0/")) {
      bears("graph");
      if (!state.graph) return fail(403, "Forbidden");
      if (path === `/v1.0/teams/${guid(7)}/channels/${CHANNEL}/filesFolder`)
        return reply(response, 200, { id: "folder", parentReference: { driveId: "drive" } });
      scene.demand(method === "PUT" && /^\/v1.0\/drives\/drive\/items\/folder:\/.+:\/content$/.test(path), path);
      const webUrl = `${scene.url}/sharepoint/${++next}`;
      files.set(webUrl, params.bytes);
      return reply(response, 201, { webUrl });
    }
    bears("bot");
    if (path.startsWith("/emea/v3/attachments/")) return void response.end(files.get(scene.url + path));
    if (path === `/emea/v3/teams/${CHANNEL}`) return reply(response, 200, { id: CHANNEL, aadGroupId: guid(7) });
    if (path === "/teams/v3/conversations") {
      scene.demand(params.tenantId === APP.tenantId && params.bot.id === BOT.id, "BadArgument");
      return reply(response, 201, { id: directPlace(params.members[0].id) });
    }
    const [, region, place, id] = /^\/(emea|teams)\/v3\/conversations\/([^/]+)\/activities(?:\/(\d+))?$/.exec(path);
    scene.demand(region === "emea" || place.startsWith("a:"), "a reply went to another service URL");
    if (params.type === "typing") return reply(response, 201, { id: String(scene.typing.push(place)) });
    const old = scene.shown.find((it) => it.id === id && it.place === place);
    if (method === "DELETE") return reply(response, 200, scene.shown.splice(scene.shown.indexOf(old), 1));
    const fault = scene.faultFor(id ? "edit" : "send");
    if (fault === "limit") return fail(429, "Throttled", { "retry-after": "1" });
    if (fault === "down") return fail(502, "ServiceError");
    if (fault === "refuse") return fail(403, "ConversationBlockedByUser");
    if (fault === "markup" && params.text?.includes("<b>")) return fail(400, "BadSyntax");
    const [, picture] = /^data:image\/png;base64,(.*)/.exec(params.attachments?.[0].contentUrl) ?? [];
    if (picture && Buffer.from(picture, "base64").readUInt32BE(16) > 1024) return fail(400, "BadArgument");
    const isConsent = params.attachments?.[0].contentType.endsWith("file.consent");
    scene.demand(!isConsent || place.startsWith("a:"), "a consent card works only in a personal chat");
    if (id) Object.assign(old, contentOf(params), { edits: old.edits + 1 });
    else
      scene.shown.push({ id: String(++next), place, text: "", raw: "", buttons: [], edits: 0, ...contentOf(params) });
    if (fault === "drop") response.destroy();
    else reply(response, 201, { id: id ?? String(next) });
  });
  const serviceUrl = `${scene.url}/emea/`;

  function tokenFor({ claims, header, otherKey }: Forgery) {
    const exp = Math.floor(Date.now() / 1000) + 3600;
    const usual = { iss: "https://api.botframework.com", aud: APP.appId, serviceurl: serviceUrl, exp };
    const parts = [
      { alg: "RS256", kid: "msteams", ...header },
      { ...usual, ...claims },
    ];
    const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
    const { privateKey } = otherKey ? OTHER_KEY : TEAMS_KEY;
    return `${signed}.${sign("sha256", Buffer.from(signed), privateKey).toString("base64url")}`;
  }

  /** Calls the bot as Teams does, for a person in a place. */
  function deliver(person: string, place: string, activity: Json, forgery: Forgery = {}) {
    const conversationType = place.startsWith("a:") ? "personal" : place.startsWith(CHANNEL) ? "channel" : "groupChat";
    const body = JSON.stringify({
      ...{ type: "message", id: String(++next), channelId: "msteams", serviceUrl, recipient: BOT },
      from: { id: `29:${person}`, aadObjectId: person, name: "A Person" },
      conversation: { id: place, conversationType },
      channelData: { team: conversationType === "channel" ? { id: CHANNEL } : undefined },
      ...activity,
    });
    const headers = { authorization: `Bearer ${tokenFor(forgery)}`, connection: "close" };
    return fetch(`http://127.0.0.1:${port}/api/messages`, { method: "POST", headers, body });
  }

  function attachmentFor({ name, data }: { name: string; data: Buffer }) {
    const isPasted = name.endsWith(".png");
    const url = `${scene.url}/${isPasted ? "emea/v3/attachments" : "sharepoint"}/${++next}`;
    files.set(url, data);
    if (isPasted) return { contentType: "image/*", contentUrl: url };
    return { contentType: "application/vnd.microsoft.teams.file.download.info", name, content: { downloadUrl: url } };
  }

  const standIn: StandIn = Object.assign(scene, {
    name: "teams",
    settings: { ...APP, port, apiRoot: scene.url },
    people: { owner: guid(1), guest: guid(2), stranger: guid(3) },
    markup: { bold: "<b>bold</b>", link: '<a href="https://example.com/a">site</a>' },
    pings: '<at>General</at> <img src="https://example.com/?secret"> ![](https://example.com/?secret)',
    directPlace,
    async write({ from, text, group, mention = true, file }) {
      const id = String(++next);
      const place = group === true ? `${CHANNEL};messageid=${id}` : (group ?? directPlace(from));
      const entities = group && mention ? [{ type: "mention", text: "<at>Holdfast</at>", mentioned: BOT }] : [];
      const attachments = file ? [attachmentFor(file)] : [];
      const activity = { id, text: entities.length ? `<at>Holdfast</at>&nbsp;${text}` : text, entities, attachments };
      const repeat = async () => scene.demand((await deliver(from, place, activity)).ok, "an activity was refused");
      await repeat();
      return { place, acknowledged: () => true, repeat };
    },
    async press(person, { place, buttons }, label) {
      const value = { action: { type: "Action.Execute", verb: buttons.find((it) => it.label === label)?.value } };
      return (await (await deliver(person, place, { type: "invoke", name: "adaptiveCard/action", value })).json())
        .value;
    },
  });
  return Object.assign(standIn, { state, deliver });
}
