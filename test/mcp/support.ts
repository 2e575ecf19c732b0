import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { onTestFinished, vi } from "vitest";
import { start } from "../support/session.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

export const PACKAGES = here("../../node_modules");

export const official = (name, ...args) => ({
  command: process.execPath,
  args: [`${PACKAGES}/@modelcontextprotocol/server-${name}/dist/index.js`, ...args],
});

/** A stdio server that does what the official ones never do. See odd-server.js. */
export const odd = (settings = {}) => ({
  command: process.execPath,
  args: [here("odd-server.js"), JSON.stringify(settings)],
});

/** server-everything over Streamable HTTP. */
export async function startEverything() {
  const { command, args } = official("everything", "streamableHttp");
  const stdio = ["ignore", "ignore", "ignore", "ipc"];
  const child = spawn(command, ["--import", here("on-loopback.js"), ...args], { stdio });
  const [port] = await once(child, "message");
  return { url: `http://127.0.0.1:${port}/mcp`, stop: () => child.kill("SIGKILL") };
}

export async function httpServer(handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}/mcp`;
}

export function fakeClock() {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
}

/** Makes a Node request handler of one that takes a `Request` and gives a `Response`. */
export const webHandler = (handle) => async (incoming, outgoing) => {
  const { method, headers, url } = incoming;
  const body = (await text(incoming)) || undefined;
  const response = await handle(new Request(`http://${headers.host}${url}`, { method, headers, body }));
  outgoing.writeHead(response.status, Object.fromEntries(response.headers)).flushHeaders();
  for await (const chunk of response.body ?? []) outgoing.write(chunk);
  outgoing.end();
};

/**
 * A strict server of the 2025 protocol, as a web handler. `onCall` and `onResume` give a result or a `Response`.
 * Its sessions and tools can be changed from outside.
 */
export function oldServer({ onCall, onResume = undefined, lostStatus = 404 }) {
  const server = { sessions: new Set(), tools: [{ name: "t", inputSchema: { type: "object" } }], handle };
  async function handle(request) {
    const { id, method, params } = request.method === "POST" ? await request.json() : {};
    const reply = (result, headers = {}) =>
      result instanceof Response ? result : Response.json({ jsonrpc: "2.0", id, result }, { headers });
    if (method === "initialize") {
      const session = crypto.randomUUID();
      server.sessions.add(session);
      const serverInfo = { name: "old", version: "1" };
      const result = { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo };
      return reply(result, { "mcp-session-id": session });
    }
    const session = request.headers.get("mcp-session-id");
    if (!server.sessions.has(session))
      return new Response("No session.", { status: session ? lostStatus : 400 });
    if (request.method === "GET") return onResume(request.headers.get("last-event-id"));
    if (method === "tools/list") return reply({ tools: server.tools });
    if (method === "tools/call") return reply(await onCall({ id, params, request }));
    return new Response(null, { status: 202 });
  }
  return server;
}

export const textResult = (text) => ({ content: [{ type: "text", text }] });

/** A session whose scripted model makes whichever call `use` is given. */
export async function connect(mcpServers, options = {}) {
  const steps = [];
  const started = await start(() => steps.shift() ?? "Done.", { mcpServers, mode: "bypass", ...options });
  const { session, model, eventsOf } = started;
  return {
    ...started,
    notices: () => eventsOf("notice").map(({ message }) => message),
    async use(tool, input = {}, signal = undefined) {
      steps.push({ calls: [{ tool, input }] });
      await session.run("Go.", { signal });
      return eventsOf("tool_result").at(-1);
    },
    async toolNames() {
      await session.run("Go.");
      return model.requests.at(-1).tools.flatMap(({ name }) => (name.startsWith("mcp_") ? [name] : []));
    },
  };
}
