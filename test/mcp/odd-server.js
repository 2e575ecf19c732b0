// An MCP server that lists one tool a page, and whose tools misbehave on request.
import { spawn } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const settings = JSON.parse(process.argv[2]);
const { names, inputSchema = { type: "object" }, endless, stubborn, meet, onUnknown } = settings;
const text = (text) => ({ content: [{ type: "text", text }] });

const tools = {
  echo: (input) => text(JSON.stringify(input)),
  refuse: () => ({ ...text("No such ticket."), isError: true }),
  structured: () => ({ content: [], structuredContent: { open: 3 } }),
  huge: () => text("x".repeat(17 * 2 ** 20)),
  hang: () => new Promise(() => writeFileSync("hanging", "")),
  crash() {
    console.error("Out of tickets.");
    process.exit(7);
  },
};

const methods = {
  async initialize({ protocolVersion }) {
    if (meet) writeFileSync(meet[0], "");
    while (meet && !existsSync(meet[1])) await sleep(10);
    return { protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "odd", version: "1" } };
  },
  "tools/list"({ cursor = "0" }) {
    const all = names ?? Object.keys(tools);
    const next = Number(cursor) + 1;
    const tool = { name: all[cursor] ?? "more", inputSchema, annotations: { readOnlyHint: true } };
    return { tools: [tool], nextCursor: endless || next < all.length ? String(next) : undefined };
  },
  "tools/call": ({ name, arguments: input }) => tools[name]?.(input) ?? text(name),
  "notifications/cancelled": () => writeFileSync("cancelled", ""),
};

if (stubborn) {
  process.on("SIGTERM", () => {});
  spawn("sleep", [stubborn], { stdio: "ignore" });
}

console.log("A line that is not JSON.");
createInterface(process.stdin).on("line", async (line) => {
  const { id, method, params = {} } = JSON.parse(line);
  if (id !== undefined && !methods[method]) {
    if (onUnknown === "exit") process.exit(1);
    const error = { code: -32601, message: "Method not found" };
    if (onUnknown === "ignore") return writeFileSync("ignored", "");
    return console.log(JSON.stringify({ jsonrpc: "2.0", id, error }));
  }
  const result = await methods[method]?.(params);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
});
