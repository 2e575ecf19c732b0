// An MCP server on the official library, which speaks only the 2026 protocol. Run as a program, it uses stdio.
import { existsSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

export function newServer() {
  const server = new McpServer({ name: "new", version: "1" });
  const inputSchema = z.object({ region: z.string().meta({ "x-mcp-header": "Region" }) });
  server.registerTool("where", { inputSchema }, ({ region }) => ({
    content: [{ type: "text", text: region }],
  }));
  server.registerTool("value", { inputSchema: z.object({ value: z.unknown() }) }, ({ value }) => ({
    content: [],
    structuredContent: value,
  }));
  return server;
}

if (process.argv[1] === import.meta.filename) {
  if (process.argv[2] === "slow") {
    writeFileSync("starting", "");
    while (!existsSync("go")) await sleep(10);
  }
  serveStdio(newServer, { legacy: "reject" });
}
