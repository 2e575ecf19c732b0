import { once } from "node:events";
import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import type { RequestOptions } from "node:https";
import { addAbortSignal, Readable } from "node:stream";
import type { Url } from "node:url";
import { hasCode } from "../../../util/errors.js";
import { AttemptError } from "./failure.js";
import { endpointOf, isLoopback, type Service } from "./service.js";

export interface HttpRequest {
  headers: Record<string, string>;
  body: Buffer;
  signal: AbortSignal;
}

export interface HttpResponse {
  status: number;
  headers: IncomingHttpHeaders;
  body: Readable;
}

export type Transport = (post: HttpRequest) => Promise<HttpResponse>;

/** Neither transport follows a redirect, which could lead the key to another host. */
export function transportFor(service: Service): Transport {
  const [url, fetch] = [endpointOf(service), service.fetch];
  return fetch ? fetchTransport(url, fetch) : nodeTransport(url);
}

function fetchTransport(url: URL, send: typeof fetch): Transport {
  return async ({ headers, body, signal }) => {
    const reply = await send(url.href, {
      method: "POST",
      headers,
      body: `${body}`,
      signal,
      redirect: "manual",
    });
    return {
      status: reply.status,
      headers: Object.fromEntries(reply.headers),
      body: addAbortSignal(signal, Readable.from(reply.body ?? [], { objectMode: false })),
    };
  };
}

/** Node's own agents keep connections open, and an idle one does not keep the process alive. */
function nodeTransport(url: URL): Transport {
  // An import would run the module's getters, which load all of Node's fetch.
  const { request } = process.getBuiltinModule(url.protocol === "https:" ? "node:https" : "node:http");
  const proxied = mayUseProxy(url);
  return async function send(post): Promise<HttpResponse> {
    const { headers, body, signal } = post;
    const route = proxied ? await proxyOptions(url, signal) : {};
    // An error after the response has begun also reaches its body.
    const sent = request(url, { method: "POST", headers, signal, ...route }).on("error", () => {});
    try {
      const [reply] = (await once(sent.end(body), "response")) as [IncomingMessage];
      return { status: reply.statusCode ?? 0, headers: reply.headers, body: reply };
    } catch (error) {
      // The service closed a kept connection just as it was taken up. llama.cpp does so after every stream.
      if (sent.reusedSocket && hasCode(error, "ECONNRESET", "EPIPE")) return send(post);
      throw error;
    }
  };
}

export function mayUseProxy(url: URL): boolean {
  if (url.protocol === "http:" && isLoopback(url)) return false;
  return Object.keys(process.env).some((name) => /^(https?|all)_proxy$/i.test(name));
}

/** Makes an agent for each request, since only an agent's own signal ends a tunnel that is still opening. */
export async function proxyOptions(url: URL, signal: AbortSignal): Promise<RequestOptions> {
  const { getProxyForUrl } = await import("proxy-from-env");
  // Given a string, the library calls url.parse(), of which Node 24 prints a warning.
  const proxy = getProxyForUrl({ protocol: url.protocol, host: url.host, port: url.port } as Url);
  if (!proxy) return {};
  const address = URL.parse(proxy);
  if (!address?.protocol.startsWith("http"))
    throw new AttemptError("proxy", "the proxy's URL is not http or https");
  const { HttpsProxyAgent } = await import("https-proxy-agent");
  const { checkServerIdentity } = await import("node:tls");
  return {
    agent: new HttpsProxyAgent(address, { signal }),
    // The agent would check the certificate of an IP address against "localhost".
    checkServerIdentity: (_, certificate) => checkServerIdentity(url.hostname, certificate),
  };
}
