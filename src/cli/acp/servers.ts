import type { McpServer as EditorServer } from "@agentclientprotocol/sdk";
import type { McpServer } from "mino-sdk";

const byName = (pairs: { name: string; value: string }[]) =>
  Object.fromEntries(pairs.map(({ name, value }) => [name, value]));

/** Returns the editor's MCP servers as a session takes them. */
export function toServers(
  servers: EditorServer[],
  notice: (message: string) => void,
): Record<string, McpServer> {
  const entries = servers.flatMap((server): [string, McpServer][] => {
    const { name } = server;
    if ("command" in server)
      return [[name, { command: server.command, args: server.args, env: byName(server.env) }]];
    if (server.type === "http") return [[name, { url: server.url, headers: byName(server.headers) }]];
    notice(
      `MCP server ${JSON.stringify(name)} is left out, since it uses SSE. Give its Streamable HTTP URL.`,
    );
    return [];
  });
  return Object.fromEntries(entries);
}
