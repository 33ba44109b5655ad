import { SocketModeClient } from "@slack/socket-mode";

type Frame = Parameters<SocketModeClient["onWebSocketMessage"]>;

const REFRESH_REASONS = ["warning", "refresh_requested"];

/**
 * Every few hours Slack asks for a new socket, and keeps the old one open meanwhile. With its own reconnecting off,
 * the SDK would close it at once. This emits "refresh" instead, once for each socket; `start` then replaces it.
 */
export class RefreshingSocket extends SocketModeClient {
  #replaced: Frame[2];

  protected override async onWebSocketMessage(...frame: Frame): Promise<void> {
    const [data, , socket] = frame;
    if (!asksForRefresh(data)) return super.onWebSocketMessage(...frame);
    if (socket === this.#replaced) return;
    this.#replaced = socket;
    this.emit("refresh");
  }
}

function asksForRefresh(data: Frame[0]): boolean {
  try {
    const { type, reason } = JSON.parse(String(data));
    return type === "disconnect" && REFRESH_REASONS.includes(reason);
  } catch {
    return false;
  }
}
