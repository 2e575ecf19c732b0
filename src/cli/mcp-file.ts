// <home>/mcp.json, in the shape that other MCP clients use.
import { join } from "node:path";
import type { McpServer } from "mino-sdk";
import { z } from "zod";
import { serviceUrl } from "./config.js";
import { usageError } from "./exit.js";
import { checkFile, fields, home, parseJson, readOptional, saveJson } from "./files.js";

const scalar = z.union([z.string(), z.number(), z.boolean()], "Expected text").transform(String);
const pairs = z.record(z.string(), scalar).optional();

const serverSchema = fields({
  type: z.enum(["stdio", "http", "streamable-http"]).optional(),
  url: serviceUrl.optional(),
  headers: pairs,
  command: z.string().optional(),
  args: z.array(scalar).optional(),
  env: pairs,
  cwd: z.string().optional(),
  sandbox: z.boolean().optional(),
  disabled: z.boolean().optional(),
}).refine(
  ({ url, headers, command, args, env, cwd, sandbox }) =>
    url ? !(command || args || env || cwd || sandbox) : command && !headers,
  'Give either "url" (with headers) or "command" (with args, env, cwd and sandbox)',
);

const fileSchema = fields({
  $schema: z.string().optional(),
  mcpServers: z.record(z.string(), serverSchema).optional(),
});

export type ServerEntry = z.output<typeof serverSchema>;

export function mcpPath(): string {
  return join(home(), "mcp.json");
}

async function readMcpFile() {
  return parseJson(mcpPath(), (await readOptional(mcpPath())) || "{}", fileSchema);
}

export async function readServers(): Promise<Map<string, ServerEntry>> {
  return new Map(Object.entries((await readMcpFile()).mcpServers ?? {}));
}

export async function saveServers(servers: Map<string, ServerEntry>): Promise<void> {
  const file = { ...(await readMcpFile()), mcpServers: Object.fromEntries(servers) };
  await saveJson(mcpPath(), checkFile(mcpPath(), file, fileSchema));
}

/** The servers that a session connects to. */
export async function loadServers(): Promise<Record<string, McpServer>> {
  const enabled = [...(await readServers())].filter(([, { disabled }]) => !disabled);
  return Object.fromEntries(enabled.map(([name, entry]) => [name, toServer(name, entry)]));
}

/** Returns an entry as a session takes it, with its variables filled in. */
export function toServer(name: string, entry: ServerEntry): McpServer {
  const { url, headers, command = "", args, env, cwd, sandbox } = entry;
  const fill = (text: string) => expand(name, text);
  const fillAll = (values: Record<string, string> = {}) =>
    Object.fromEntries(Object.entries(values).map(([key, value]) => [key, fill(value)]));
  if (url) return { url: fill(url), headers: fillAll(headers) };
  return { command: fill(command), args: args?.map(fill), env: fillAll(env), cwd: cwd && fill(cwd), sandbox };
}

/** Fills in `${NAME}` and `${NAME:-default}` from the environment, so that a secret need not be in the file. */
function expand(server: string, text: string): string {
  return text.replace(/\$\{(?:env:)?(\w+)(?::-([^{}]*))?\}/g, (_, name: string, fallback?: string) => {
    const value = process.env[name] || (fallback ?? process.env[name]);
    if (value !== undefined) return value;
    throw usageError(
      `${mcpPath()}: "${server}" needs the variable ${name}. Set it, or give the server "disabled": true.`,
    );
  });
}
