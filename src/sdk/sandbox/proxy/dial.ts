import dns from "node:dns/promises";
import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { connect, isIP, type LookupFunction, type Socket } from "node:net";
import { networkInterfaces } from "node:os";
import type { Url } from "node:url";
import { getProxyForUrl } from "proxy-from-env";
import {
  canonicalHost,
  type Endpoint,
  formatEndpoint,
  isAddress,
  isLoopback,
  withoutBrackets,
} from "../../workspace/hosts.js";
import { allowsAddress, allowsHost, isListed } from "./rules.js";

export type Target = Required<Endpoint>;

/** The rules forbid the connection. The message names the entry that would allow it. */
export class Refusal extends Error {
  /** The entry, if a person may be asked to add it. A hasty yes must not open this machine or a metadata service. */
  readonly entryToOffer?: string;

  constructor(reason: string, entry: string, mayOffer: boolean) {
    super(
      `${reason}. To allow it, add "${entry}" to sandbox.hosts (--allow-host, or allow_hosts in the Action).`,
    );
    if (mayOffer) this.entryToOffer = entry;
  }
}

/** Connects to `target` if the entries allow it. A name is looked up once, and only checked addresses are used. */
export async function dial(
  entries: readonly Endpoint[],
  target: Target,
  scheme: "http" | "https",
  signal: AbortSignal,
): Promise<Socket> {
  const { host, port } = target;
  if (!allowsHost(entries, target)) {
    const isName = !isAddress(host) && !isLoopback(host);
    throw new Refusal("it is not listed", isName ? host : formatEndpoint(target), isName);
  }
  // Given a string, the library calls url.parse(), of which Node 24 prints a warning.
  const upstream = getProxyForUrl({
    protocol: scheme,
    host: formatEndpoint(target),
    port: String(port),
  } as Url);
  // Behind a company's proxy, often only that proxy can look a name up, and it decides by name.
  const byName = upstream !== "" && isListed(entries, target);
  const found = await addressesOf(host).catch((error) => {
    if (byName) return [];
    throw upstream ? new Refusal("only the upstream proxy could look it up", host, true) : error;
  });
  const ownAddresses = Object.values(networkInterfaces()).flatMap((list = []) => list.flatMap(canonical));
  const allowed = found.filter((address) => allowsAddress(entries, { host: address, port }, ownAddresses));
  if (found[0] && allowed.length === 0) {
    // A company's registry has such an address.
    const isOnLan = /^(10|172|192\.168)\./.test(found[0]) && !ownAddresses.includes(found[0]);
    throw new Refusal(
      `${found[0]} is not a public address`,
      formatEndpoint({ host: found[0], port }),
      isOnLan,
    );
  }
  signal.throwIfAborted();
  if (!upstream || allowed.some(isLoopback)) return connectTo(allowed, port, signal);
  // A name that only a wildcard allows goes on as the checked address, since a second lookup may differ.
  return tunnel(upstream, { host: byName ? host : (allowed[0] ?? ""), port }, signal);
}

const canonical = ({ address }: { address: string }) => canonicalHost(address) ?? [];

async function addressesOf(host: string): Promise<string[]> {
  if (isAddress(host)) return [host];
  const found = (await dns.lookup(host, { all: true })).flatMap(canonical);
  if (found.length === 0) throw new Error("it has no address");
  return found;
}

/** Node tries each of the addresses in turn. */
async function connectTo(hosts: string[], port: number, signal: AbortSignal): Promise<Socket> {
  const addresses = hosts.map(withoutBrackets).map((address) => ({ address, family: isIP(address) }));
  const lookup: LookupFunction = (_name, _options, done) => process.nextTick(done, null, addresses);
  const socket = connect({
    host: "checked.invalid",
    port,
    lookup,
    autoSelectFamily: true,
    allowHalfOpen: true,
  });
  await once(socket, "connect", { signal }).catch((error) => {
    socket.destroy();
    throw error instanceof AggregateError ? error.errors[0] : error;
  });
  return socket;
}

/** Plain HTTP is tunnelled too, because a proxy's own pages can quote the request, with its credentials. */
async function tunnel(upstream: string, target: Target, signal: AbortSignal): Promise<Socket> {
  const url = URL.parse(upstream);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new Error("the upstream proxy's URL is not http or https");
  const path = formatEndpoint(target);
  const credentials = Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString("base64");
  const headers = { host: path, ...(url.username && { "proxy-authorization": `Basic ${credentials}` }) };
  const host = withoutBrackets(url.hostname);
  // Without `servername`, the proxy's certificate would be checked against the Host header.
  const servername = isIP(host) ? "" : host;
  const options = {
    host,
    port: url.port,
    servername,
    method: "CONNECT",
    path,
    headers,
    agent: false,
    signal,
  };
  const request = (url.protocol === "https:" ? https : http).request(options).on("error", () => {});
  const [reply, socket, head] = (await once(request.end(), "connect")) as [IncomingMessage, Socket, Buffer];
  if (reply.statusCode !== 200) {
    socket.destroy();
    throw new Error(`the upstream proxy answered ${reply.statusCode} for ${path}`);
  }
  socket.unshift(head);
  return socket;
}
