import { once } from "node:events";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest, type RequestOptions } from "node:https";
import { checkServerIdentity } from "node:tls";
import { getProxyForUrl } from "proxy-from-env";

const MAX_REPLY_MIB = 64;
const TIMEOUT_MS = 120_000;

type Request = { method: string; headers: Record<string, string>; body?: string; signal: AbortSignal };

/** Sends one request, through the proxy that the environment names, and reads the whole reply. */
export async function exchange(url: URL, { method, headers, body, signal }: Request) {
  const send = url.protocol === "https:" ? httpsRequest : httpRequest;
  const request = send(url, { method, headers, signal, timeout: TIMEOUT_MS, ...(await route(url, signal)) });
  request.on("timeout", () => request.destroy(new Error(`It was silent for ${TIMEOUT_MS / 1000} s.`)));
  // An error after the reply has begun also reaches its body.
  request.on("error", () => {});
  const [reply] = (await once(request.end(body), "response")) as [IncomingMessage];
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of reply as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > MAX_REPLY_MIB * 2 ** 20) throw new RangeError(`Its reply exceeds ${MAX_REPLY_MIB} MiB.`);
    chunks.push(chunk);
  }
  return { status: reply.statusCode ?? 0, headers: reply.headers, text: `${Buffer.concat(chunks)}` };
}

async function route(url: URL, signal: AbortSignal): Promise<RequestOptions> {
  const isLoopback = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
  const proxy = !isLoopback && getProxyForUrl(url.href);
  if (!proxy) return {};
  const { HttpsProxyAgent } = await import("https-proxy-agent");
  return {
    agent: new HttpsProxyAgent(proxy, { signal }),
    // The agent would check the certificate of an IP address against "localhost".
    checkServerIdentity: (_, certificate) => checkServerIdentity(url.hostname, certificate),
  };
}
