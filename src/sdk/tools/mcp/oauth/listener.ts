import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

export interface Listener extends Disposable {
  url: string;
  state: string;
  /** Resolves to the query of the first request that carries `state`. */
  query: Promise<URLSearchParams>;
}

/** Listens on loopback for the browser to come back from the authorization server. */
export async function listenForRedirect(): Promise<Listener> {
  const state = randomUUID();
  const server = createServer().listen(0, "127.0.0.1");
  const query = new Promise<URLSearchParams>((resolve) => {
    server.on("request", (request, response) => {
      const params = URL.parse(request.url ?? "", "http://127.0.0.1")?.searchParams;
      response.setHeader("content-type", "text/plain");
      // Any web page can send the browser here, so a request without the state changes nothing.
      if (params?.get("state") !== state)
        response.writeHead(400).end("This is not the login that Mino began.");
      else response.end("You can close this page, and go back to Mino.", () => resolve(params));
    });
  });
  await once(server, "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/callback`;
  return { url, state, query, [Symbol.dispose]: () => server.close().closeAllConnections() };
}
