import type { IncomingHttpHeaders } from "node:http";
import type { RequestOptions } from "node:https";
import { addAbortSignal, Readable } from "node:stream";
import { urlToHttpOptions } from "node:url";
import { abortable } from "../../../util/abort.js";
import { hasCode } from "../../../util/errors.js";
import { mayUseProxy, proxyOptions } from "../../../util/proxy.js";
import { endpointOf, type Service } from "./service.js";

export interface HttpRequest {
  headers: Record<string, string>;
  body: Buffer;
  /** Belongs to this request alone. */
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
    const sending = send(url.href, {
      method: "POST",
      headers,
      body: `${body}`,
      signal,
      redirect: "manual",
    });
    const reply = await abortable(sending, signal);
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
  const { hostname, port, path } = urlToHttpOptions(url);
  const send = (post: HttpRequest, route?: RequestOptions) =>
    new Promise<HttpResponse>((resolve, reject) => {
      const { headers, body, signal } = post;
      signal.throwIfAborted();
      let answered = false;
      const sent = request({ hostname, port, path, method: "POST", headers, ...route }, (reply) => {
        answered = true;
        resolve({ status: reply.statusCode ?? 0, headers: reply.headers, body: reply });
      });
      // An error after the response has begun also reaches its body.
      sent.on("error", (error) => {
        // The service closed a kept connection just as it was taken up. llama.cpp does so after every stream.
        const wasStale = !answered && sent.reusedSocket && hasCode(error, "ECONNRESET", "EPIPE");
        if (wasStale && !signal.aborted) resolve(send(post, route));
        else reject(error);
      });
      // This costs a request far less than Node's own `signal` option does.
      signal.addEventListener("abort", () => {
        reject(signal.reason);
        sent.destroy(signal.reason);
      });
      sent.end(body);
    });
  return mayUseProxy(url) ? async (post) => send(post, await proxyOptions(url, post.signal)) : send;
}
