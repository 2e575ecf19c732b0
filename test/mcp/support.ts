import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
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
