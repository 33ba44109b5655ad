import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { pdf } from "../../../test/web/documents.ts";
import { lines, MB, type Trials } from "./trials.ts";

export async function web(trials: Trials): Promise<void> {
  const documents: Record<string, [type: string, body: string | Buffer]> = {
    "/usual": ["text/html", page(100)],
    "/long": ["text/html", page(5000)],
    "/huge": ["text/html", page(60_000)],
    "/text": ["text/plain", lines(19 * MB)],
    "/endless": ["text/plain", lines(100 * MB)],
    "/pdf": ["application/pdf", pdf(...Array.from({ length: 2000 }, (_, at) => `Paragraph ${at}`))],
  };
  const server = createServer(({ url = "" }, response) => {
    const [type, body] = documents[url] ?? ["text/plain", ""];
    response.writeHead(200, { "content-type": type }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const at = (path: string): object => ({ url: `http://${host}${path}` });
  trials.home.configure({ web: { allowHosts: [host] } });
  try {
    await trials.begin("web.fetch");
    await trials.usual("100 paragraphs", () => at("/usual"), "Paragraph 7");
    await trials.large("5,000 paragraphs", at("/long"), "Paragraph 7");
    await trials.large("60,000 paragraphs, 7 MB", at("/huge"), "Paragraph 7");
    await trials.large("19 MB of text", at("/text"), "Read on");
    await trials.large("a PDF of 2,000 pages", at("/pdf"), "Paragraph 7");
    await trials.large("100 MB, refused", at("/endless"), "20 MB");

    await trials.begin("browser.open");
    await trials.usual("100 paragraphs", () => at("/usual"), "Paragraph 7");
    await trials.large("5,000 paragraphs", at("/long"), "Paragraph 7");
    await trials.large("60,000 paragraphs, refused", at("/huge"), "too large");
  } finally {
    server.close();
    server.closeAllConnections();
  }
}

function page(paragraphs: number): string {
  const paragraph = (_: unknown, at: number): string =>
    `<p>Paragraph ${at} says, at about the length that a sentence has, where to <a href="/more/${at}">read more</a> of it.</p>`;
  return `<!doctype html><title>A page</title><article>${Array.from({ length: paragraphs }, paragraph).join("\n")}</article>`;
}
