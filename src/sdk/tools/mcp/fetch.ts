import { once } from "node:events";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest, type RequestOptions } from "node:https";
import { mayUseProxy, proxyOptions } from "../../../util/proxy.js";
import { MAX_REPLY_BYTES, REPLY_TOO_LONG } from "./limits.js";

/** Fetches through the proxy that a model's request would take, and reads only so much of the reply. */
export async function boundedFetch(
  address: string | URL,
  init: RequestInit = {},
  onTooLong?: () => void,
): Promise<Response> {
  const url = new URL(address);
  const signal = init.signal ?? new AbortController().signal;
  const route = mayUseProxy(url) ? await proxyOptions(url, signal) : {};
  // A redirect could lead credentials to another host. The library follows those within an origin itself.
  const request: RequestInit = { ...init, signal, redirect: "manual" };
  const response = await (route.agent
    ? fetchByRoute(url, request, { ...route, signal })
    : fetch(url, request));
  return response.body ? new Response(bounded(response.body, onTooLong), response) : response;
}

/** Node 20's own fetch cannot be given a proxy. */
async function fetchByRoute(url: URL, init: RequestInit, route: RequestOptions): Promise<Response> {
  const request = new Request(url, init);
  const body = await request.text();
  const headers = { "user-agent": "node", ...Object.fromEntries(request.headers) };
  const send = url.protocol === "https:" ? httpsRequest : httpRequest;
  // An error after the response has begun also reaches its body.
  const sent = send(url, { method: request.method, headers, ...route }).on("error", () => {});
  const [reply] = (await once(sent.end(body), "response")) as [IncomingMessage];
  const status = reply.statusCode;
  const replyHeaders = Object.entries(reply.headers).map(([name, value]) => [name, String(value)]);
  const isEmpty = status === 204 || status === 205 || status === 304;
  if (isEmpty) reply.resume();
  return new Response(isEmpty ? null : reply, { status, headers: replyHeaders });
}

async function* bounded(body: AsyncIterable<Uint8Array>, onTooLong?: () => void) {
  let bytes = 0;
  for await (const chunk of body) {
    bytes += chunk.length;
    if (bytes > MAX_REPLY_BYTES) {
      onTooLong?.();
      throw new Error(REPLY_TOO_LONG);
    }
    yield chunk;
  }
}
