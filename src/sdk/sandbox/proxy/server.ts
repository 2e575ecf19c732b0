import { once, setMaxListeners } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { Server, Socket } from "node:net";
import { pipeline } from "node:stream";
import { messageOf } from "../../../util/errors.js";
import {
  type Endpoint,
  formatEndpoint,
  isLoopback,
  isSharedService,
  parseEndpoint,
  parseEntry,
} from "../../workspace/hosts.js";
import { dial, Refusal, type Target } from "./dial.js";
import { ResetWatch } from "./resets.js";

/** A command must not use up Mino's descriptors, or fill its own result with notes. */
const MAX_CONNECTIONS = 512;
const MAX_NOTES = 10;

/** These headers concern one connection, and are not passed on. */
const HOP_HEADERS = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade)$/;

const NOT_A_PROXY_REQUEST = "This is Mino's proxy. It serves http:// URLs, and CONNECT to a host and port.\n";

/** A host, with its port, that the proxy refused or failed to reach. `note` says so in words. `entry` would allow it. */
export type Unreached = { host: string; isRefused: boolean; note: string; entry?: string };

/** The HTTP proxy through which one sandboxed program, or one private network, reaches allowed hosts. It never keeps Mino's process alive. */
export class HostProxy {
  /** The hosts, with their ports, to which a connection was made. */
  readonly reached = new Set<string>();
  readonly #watches = new Map<string, ResetWatch>();
  readonly #unreached = new Map<string, Unreached>();
  #outgoing = 0;
  readonly #closing = new AbortController();
  readonly #http = createServer()
    .on("request", (incoming, response) => void this.#request(incoming, response))
    .on("connect", (incoming, client, head) => void this.#connect(incoming, client as Socket, head));

  constructor(private readonly settings: { hosts: readonly string[] }) {
    setMaxListeners(0, this.#closing.signal);
  }

  /** The user may allow a host while the proxy runs. */
  get #entries(): Endpoint[] {
    return this.settings.hosts.map(parseEntry);
  }

  /** The ports on this machine's loopback that are listed. */
  loopbackTargets(): Target[] {
    return this.#entries.flatMap(({ host, port }) => (port && isLoopback(host) ? [{ host, port }] : []));
  }

  /** Serves `listener` as a proxy or, given `forwardTo`, passes each connection straight to that port. */
  serve(listener: Server, forwardTo?: Target): void {
    listener.maxConnections = MAX_CONNECTIONS;
    listener.unref().on("error", () => {});
    listener.on("connection", (client) => {
      this.#destroyOnClose(client).allowHalfOpen = true;
      if (!forwardTo) return void this.#http.emit("connection", client);
      this.#dial(forwardTo, "http", client).then(
        (remote) => this.#relay(forwardTo, client, remote),
        () => client.destroy(),
      );
    });
    this.#onClose(listener, () => listener.close());
  }

  /** What was refused or could not be reached since the last call. Most clients hide the proxy's own answer. */
  takeUnreached(): Unreached[] {
    const unreached = [...this.#unreached.values()];
    this.#unreached.clear();
    return unreached;
  }

  /** The shared services, with their ports, that a client has emptied. */
  get reset(): string[] {
    return [...this.#watches].flatMap(([host, { isReset }]) => (isReset ? host : []));
  }

  close(): void {
    this.#closing.abort();
  }

  async #connect(incoming: IncomingMessage, client: Socket, head: Buffer): Promise<void> {
    const answer = (status: string, body: string) =>
      void client.resume().end(`HTTP/1.1 ${status}\r\n\r\n${body}`);
    const { host, port } = parseEndpoint(incoming.url ?? "") ?? {};
    if (!host || !port) return answer("400 Bad Request", NOT_A_PROXY_REQUEST);
    try {
      const remote = await this.#dial({ host, port }, port === 80 ? "http" : "https", client);
      client.write("HTTP/1.1 200 Connection Established\r\n\r\n");
      remote.write(head);
      this.#relay({ host, port }, client, remote);
    } catch (error) {
      answer(error instanceof Refusal ? "403 Forbidden" : "502 Bad Gateway", explain({ host, port }, error));
    }
  }

  async #request(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = URL.parse(incoming.url ?? "");
    const { host, port = 80 } = (url?.protocol === "http:" && parseEndpoint(url.host)) || {};
    if (!url || !host) return void response.writeHead(400).end(NOT_A_PROXY_REQUEST);
    try {
      const remote = await this.#dial({ host, port }, "http", response);
      response.once("close", () => remote.destroy());
      // A Host header of the command's choice could reach another site at the same address.
      const headers = { ...withoutHopHeaders(incoming), host: url.host };
      const path = `${url.pathname}${url.search}`;
      const outgoing = request({ method: incoming.method, path, headers, createConnection: () => remote });
      incoming.pipe(outgoing.on("error", () => {}));
      const [reply] = (await once(outgoing, "response")) as [IncomingMessage];
      const { "transfer-encoding": _framing, ...kept } = withoutHopHeaders(reply);
      pipeline(reply, response.writeHead(reply.statusCode ?? 502, kept), () => {});
    } catch (error) {
      if (response.headersSent) response.destroy();
      else response.writeHead(error instanceof Refusal ? 403 : 502).end(explain({ host, port }, error));
    }
  }

  /** Gives up when `client` closes. */
  async #dial(target: Target, scheme: "http" | "https", client: Socket | ServerResponse): Promise<Socket> {
    const gone = new AbortController();
    this.#outgoing++;
    client.once("close", () => {
      this.#outgoing--;
      gone.abort();
    });
    try {
      // One connection can hold any number of requests that do not wait for each other.
      if (this.#outgoing > MAX_CONNECTIONS) throw new Error(`over ${MAX_CONNECTIONS} connections are open`);
      const remote = await dial(this.#entries, target, scheme, gone.signal);
      if (this.reached.size < MAX_CONNECTIONS) this.reached.add(formatEndpoint(target));
      return this.#destroyOnClose(remote);
    } catch (error) {
      const [host, note] = [formatEndpoint(target), explain(target, error)];
      const entry = error instanceof Refusal ? error.entryToOffer : undefined;
      if (!gone.signal.aborted && this.#unreached.size < MAX_NOTES)
        this.#unreached.set(note, { host, note, entry, isRefused: error instanceof Refusal });
      throw error;
    }
  }

  /** Either side may finish writing and go on reading. An error ends both. */
  #relay(target: Target, client: Socket, remote: Socket): void {
    pipeline(client, remote, () => {});
    pipeline(remote, client, () => {});
    const host = formatEndpoint(target);
    if (!this.reached.has(host) || !isSharedService(host)) return;
    const watch = this.#watches.get(host) ?? new ResetWatch();
    this.#watches.set(host, watch);
    client.on("data", watch.reader());
  }

  #destroyOnClose(socket: Socket): Socket {
    this.#onClose(socket, () => socket.destroy());
    return socket.unref().on("error", () => {});
  }

  #onClose(resource: Server | Socket, end: () => void): void {
    const { signal } = this.#closing;
    if (signal.aborted) end();
    signal.addEventListener("abort", end);
    resource.once("close", () => signal.removeEventListener("abort", end));
  }
}

function explain(target: Target, error: unknown): string {
  const outcome = error instanceof Refusal ? "refused" : "could not reach";
  return `Mino's sandbox ${outcome} ${formatEndpoint(target)}: ${messageOf(error)}\n`;
}

function withoutHopHeaders({ headers }: IncomingMessage): IncomingMessage["headers"] {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_HEADERS.test(name)));
}
