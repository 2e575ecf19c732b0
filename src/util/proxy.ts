import type { RequestOptions } from "node:https";
import type { Url } from "node:url";
import { isLoopback } from "./url.js";

export class BadProxyUrl extends Error {}

export function mayUseProxy(url: URL): boolean {
  if (url.protocol === "http:" && isLoopback(url)) return false;
  return Object.keys(process.env).some((name) => /^(https?|all)_proxy$/i.test(name));
}

/**
 * Returns the options that send a request through the proxy that the environment names, if any. Each request
 * gets an agent, since only an agent's own signal ends a tunnel that is still opening.
 */
export async function proxyOptions(url: URL, signal: AbortSignal): Promise<RequestOptions> {
  const { getProxyForUrl } = await import("proxy-from-env");
  // Given a string, the library calls url.parse(), of which Node 24 prints a warning.
  const proxy = getProxyForUrl({ protocol: url.protocol, host: url.host, port: url.port } as Url);
  if (!proxy) return {};
  const address = URL.parse(proxy);
  if (!address?.protocol.startsWith("http")) throw new BadProxyUrl("the proxy's URL is not http or https");
  const { HttpsProxyAgent } = await import("https-proxy-agent");
  const { checkServerIdentity } = await import("node:tls");
  return {
    agent: new HttpsProxyAgent(address, { signal }),
    // The agent would check the certificate of an IP address against "localhost".
    checkServerIdentity: (_, certificate) => checkServerIdentity(url.hostname, certificate),
  };
}
