/** The SDK has no setting for a proxy, so the build gives it this module in place of `ws`. */
import { HttpsProxyAgent } from "https-proxy-agent";
import { type ClientOptions, WebSocket as DirectSocket } from "ws";
import type { ChatSupplies } from "../../core/chat.ts";

let proxyFor: ChatSupplies["proxyFor"] | undefined;

export function useProxies(choose: ChatSupplies["proxyFor"]): void {
  proxyFor = choose;
}

export class WebSocket extends DirectSocket {
  constructor(url: string, protocols: string[], options: ClientOptions) {
    const proxy = proxyFor?.(new URL(url.replace(/^ws/, "http")));
    super(url, protocols, { ...options, agent: proxy && new HttpsProxyAgent(proxy) });
  }
}
