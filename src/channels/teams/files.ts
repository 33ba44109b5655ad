import { hash } from "node:crypto";
import { ChatError, failureOf, type OutgoingFile } from "../../core/chat.ts";
import { messageOf } from "../../core/errors.ts";
import { DAY_MS } from "../../core/ledger.ts";
import { bytesOf, TRANSFER_TIMEOUT_MS } from "../network.ts";
import { chatOf, type Microsoft } from "./api.ts";
import { markup } from "./markup.ts";

const INLINE_BYTES = 1_000_000;
const INLINE_TYPES = ["image/png", "image/jpeg", "image/gif"];
const OFFER_KEEP_MS = 7 * DAY_MS;
const NEEDS_GRAPH = "To post files in a channel, the app needs Graph's application permission Files.ReadWrite.All.";

interface Offer {
  address: string;
  /** In base64. */
  data: string;
}

export interface Consent {
  action: "accept" | "decline";
  context?: { key?: string };
  uploadInfo?: { name: string; uploadUrl: string; contentUrl: string; uniqueId: string; fileType: string };
}

/** A pasted picture is at `serviceUrl` and needs the bot's token. A file is in SharePoint, and gets no token. */
export async function download(microsoft: Microsoft, address: string, serviceUrl?: string): Promise<Uint8Array> {
  const isAtService = serviceUrl !== undefined && URL.parse(address)?.origin === new URL(serviceUrl).origin;
  if (!isAtService && !isInSharePoint(microsoft, address)) throw new Error("it is not stored in Teams");
  const headers = isAtService ? await microsoft.botToken.header() : {};
  return bytesOf(
    await microsoft.supplies.fetch(address, { headers, signal: AbortSignal.timeout(TRANSFER_TIMEOUT_MS) }),
  );
}

/** Only a small picture fits in a message. Anything else goes to the person's OneDrive or the channel's folder. */
export async function sendFile(microsoft: Microsoft, address: string, file: OutgoingFile): Promise<void> {
  const { key, data, imageType = "" } = file;
  // SharePoint forbids these in a name.
  const name = file.name.replace(/["*:<>?/\\|]/g, "_");
  if (INLINE_TYPES.includes(imageType) && data.length <= INLINE_BYTES) {
    const picture = { name, contentType: imageType, contentUrl: `data:${imageType};base64,${data.toString("base64")}` };
    try {
      return void (await microsoft.post(address, { attachments: [picture] }));
    } catch (error) {
      // Teams promises to take only pictures of up to 1024 by 1024 pixels. Another can still go as a file.
      if (failureOf(error) !== "refused") throw error;
    }
  }
  const { type, teamId } = await microsoft.placeOf(address);
  if (teamId) return shareInChannel(microsoft, address, teamId, { key, name, data });
  if (type !== "personal")
    throw new ChatError(
      "refused",
      "Teams lets a bot send no files to a group chat. Ask in a direct chat or a channel.",
    );
  const offer: Offer = { address, data: data.toString("base64") };
  await microsoft.supplies.remember(`offer:${key}`, offer, OFFER_KEEP_MS);
  const content = { description: name, sizeInBytes: data.length, acceptContext: { key }, declineContext: { key } };
  const card = { contentType: "application/vnd.microsoft.teams.card.file.consent", name, content };
  await microsoft.post(address, { attachments: [card] });
}

/** Uploads a file that was offered and is now accepted. After a failure, the card can be pressed again. */
export async function settleOffer(microsoft: Microsoft, address: string, consent: Consent, cardId = ""): Promise<void> {
  const { recall, remember, log } = microsoft.supplies;
  const key = `offer:${consent.context?.key}`;
  const offer = await recall<Offer>(key);
  try {
    if (offer?.address !== address) throw new Error("It is no longer kept. Ask for it again.");
    if (consent.action === "accept" && consent.uploadInfo) await upload(microsoft, offer, consent.uploadInfo);
  } catch (error) {
    const text = markup.escape(`The file could not be sent. ${messageOf(error)}`);
    return void (await microsoft.post(address, { text, textFormat: "xml" }));
  }
  await remember(key, undefined);
  const { conversations } = await microsoft.clientFor(address);
  await conversations
    .deleteActivity(encodeURIComponent(address), encodeURIComponent(cardId))
    .catch((error: unknown) => log.debug(messageOf(error)));
}

async function upload(microsoft: Microsoft, offer: Offer, info: NonNullable<Consent["uploadInfo"]>): Promise<void> {
  const { name, uploadUrl, contentUrl, uniqueId, fileType } = info;
  if (!isInSharePoint(microsoft, uploadUrl)) throw new Error("Its destination is not in OneDrive.");
  const body = Buffer.from(offer.data, "base64");
  const headers = { "content-range": `bytes 0-${body.length - 1}/${body.length}` };
  await microsoft.request(uploadUrl, { method: "PUT", headers, body });
  const contentType = "application/vnd.microsoft.teams.card.file.info";
  await microsoft.post(offer.address, {
    attachments: [{ contentType, name, contentUrl, content: { uniqueId, fileType } }],
  });
}

/** Each delivery has a folder of its own, so that it replaces nobody's file and a second attempt leaves no copy. */
async function shareInChannel(
  microsoft: Microsoft,
  address: string,
  teamId: string,
  { key, name, data }: OutgoingFile,
): Promise<void> {
  const graph = <Body>(path: string, init: RequestInit = {}): Promise<Partial<Body>> =>
    microsoft.request<Body>(microsoft.url("graph", `/v1.0${path}`), init, microsoft.graphToken).catch((error) => {
      const refused = failureOf(error) === "refused";
      throw refused
        ? new ChatError("refused", `${messageOf(error)} ${NEEDS_GRAPH}`)
        : new ChatError("later", messageOf(error), error.retryAfterMs);
    });
  const { aadGroupId } = await (await microsoft.clientFor(address)).teams.getById(encodeURIComponent(teamId));
  const { id, parentReference } = await graph<{ id: string; parentReference: { driveId: string } }>(
    `/teams/${aadGroupId}/channels/${encodeURIComponent(chatOf(address))}/filesFolder`,
  );
  const path = `Holdfast/${hash("sha1", key).slice(0, 8)}/${encodeURIComponent(name)}`;
  const item = `/drives/${parentReference?.driveId}/items/${id}:/${path}:/content`;
  const { webUrl = "" } = await graph<{ webUrl: string }>(item, { method: "PUT", body: data });
  await microsoft.post(address, { text: markup.link(name, webUrl), textFormat: "xml" });
}

function isInSharePoint({ settings: { apiRoot } }: Microsoft, address: string): boolean {
  const url = URL.parse(address);
  if (apiRoot) return url?.origin === new URL(apiRoot).origin;
  return url?.protocol === "https:" && url.hostname.endsWith(".sharepoint.com");
}
