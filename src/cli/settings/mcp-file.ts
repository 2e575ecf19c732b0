// Reads and saves mcp.json in the Mino home, which has the shape that other MCP clients use.
import { join } from "node:path";
import { type McpServer, minoHome } from "mino-sdk";
import * as z from "zod";
import { isObject } from "../../util/json.js";
import { knownKeys, normalizeKey } from "../../util/known-keys.js";
import { usageError } from "../exit.js";
import { note } from "../output/progress.js";
import { oneLine } from "../output/terminal.js";
import { serviceUrl } from "./config.js";
import { checkFile, readJson, saveJson } from "./files.js";

const scalar = z.union([z.string(), z.number(), z.boolean()], "Expected text").transform(String);
const pairs = z.record(z.string(), scalar).optional();

const serverKeys = {
  type: z.enum(["stdio", "http", "streamable-http", "streamableHttp", "local", "remote"]).optional(),
  url: serviceUrl.optional(),
  headers: pairs,
  command: z.string().trim().optional(),
  args: z.array(scalar).optional(),
  env: pairs,
  cwd: z.string().optional(),
  sandbox: z.boolean().optional(),
  disabled: z.boolean().optional(),
  disabledTools: z.array(z.string().trim()).optional(),
};

const serverSchema = knownKeys(serverKeys).refine(
  ({ url, headers, command, args, env, cwd, sandbox }) =>
    url ? !(command || args || env || cwd || sandbox) : command && !headers,
  'Give either "url" (with headers) or "command" (with args, env, cwd and sandbox)',
);

const fileSchema = knownKeys({ mcpServers: z.record(z.string(), serverSchema).optional() });

export type ServerEntry = z.output<typeof serverSchema>;

export const mcpPath = () => join(minoHome(), "mcp.json");

/** Matches slips such as `sandboxed` and `disable`. To ignore one would run a server unconfined, or at all. */
const LIKE_A_SAFEGUARD = /^(is)?(s[andb]{2,4}o?x|dis?ab\w{0,4}$)/;

/**
 * Other clients have keys of their own, and other names for some of ours. This returns an entry with only the keys
 * that Mino acts on, and reports the others. A doubtful key is kept, so that the schema refuses it.
 */
function withoutForeignKeys(entry: unknown, onForeign: (key: string) => void): unknown {
  if (!isObject(entry)) return entry;
  const ourKeys = Object.keys(serverKeys).map(normalizeKey);
  const pairs = Object.entries(entry).flatMap(([key, value]) => {
    const name = normalizeKey(key);
    // These spellings differ from the usual ones, so that the schema notices a key that is set both ways.
    if (name === "enabled") return [["Disabled", typeof value === "boolean" ? !value : value]];
    if (name === "serverurl" || name === "httpurl") return [["URL", value]];
    if (ourKeys.includes(name) || LIKE_A_SAFEGUARD.test(name)) return [[key, value]];
    onForeign(key);
    return [];
  });
  return Object.fromEntries(pairs);
}

let hasNamedForeignKeys = false;

/** Returns the servers, and a function that saves one of them, or removes it if it has no entry. */
export async function readMcpFile() {
  const file = await readJson(mcpPath(), z.looseObject({}));
  const listKey = Object.keys(file).find((key) => normalizeKey(key) === "mcpservers") ?? "mcpServers";
  const written = isObject(file[listKey]) ? file[listKey] : undefined;
  // Servers under some other key would be lost in silence, so the schema gets to refuse that key.
  const mayHoldServers = (key: string) =>
    /servers?$/i.test(key) ||
    key === listKey ||
    /"(command|url)":/.test(JSON.stringify(isObject(file[key]) && file[key]));
  const foreign = Object.keys(file).filter((key) => key !== "$schema" && !mayHoldServers(key));
  const ours = Object.fromEntries(Object.entries(file).filter(([key]) => mayHoldServers(key)));
  const entries = Object.entries(written ?? {}).map(([name, entry]) => [
    name,
    withoutForeignKeys(entry, (key) => foreign.push(`${name}.${key}`)),
  ]);
  if (written) ours[listKey] = Object.fromEntries(entries);
  const { mcpServers = {} } = checkFile(mcpPath(), ours, fileSchema);

  if (foreign.length > 0 && !hasNamedForeignKeys) {
    hasNamedForeignKeys = true;
    const warning = `${mcpPath()}: Mino ignores ${foreign.join(", ")}. These keys approve and limit nothing.`;
    note(oneLine(warning), "yellow");
  }

  // The rest of the file stays as it is written, since another client may share it.
  async function save(name: string, entry?: ServerEntry): Promise<void> {
    if (entry) checkFile(mcpPath(), { mcpServers: { [name]: entry } }, fileSchema);
    await saveJson(mcpPath(), { ...file, [listKey]: { ...written, [name]: entry } });
  }
  return { servers: new Map(Object.entries(mcpServers)), save };
}

/** The servers that a session connects to. */
export async function loadServers(): Promise<Record<string, McpServer>> {
  const enabled = [...(await readMcpFile()).servers].filter(([, { disabled }]) => !disabled);
  return Object.fromEntries(enabled.map(([name, entry]) => [name, toServer(name, entry)]));
}

/** Returns an entry as a session takes it, with its variables filled in. */
export function toServer(name: string, entry: ServerEntry): McpServer {
  const { url, headers, command = "", args, env, cwd, sandbox, disabledTools } = entry;
  const fill = (text: string) => expand(name, text);
  const fillAll = (values: Record<string, string> = {}) =>
    Object.fromEntries(Object.entries(values).map(([key, value]) => [key, fill(value)]));
  if (url) return { url: fill(url), headers: fillAll(headers), disabledTools };
  return {
    command: fill(command),
    args: args?.map(fill),
    env: fillAll(env),
    cwd: cwd && fill(cwd),
    sandbox,
    disabledTools,
  };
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
