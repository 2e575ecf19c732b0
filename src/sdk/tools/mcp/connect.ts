import { createHash } from "node:crypto";
import type { Tool } from "@modelcontextprotocol/client";
import { z } from "zod";
import { messageOf } from "../../../util/errors.js";
import type { SandboxSettings } from "../../sandbox/options.js";
import type { Workspace } from "../../workspace/workspace.js";
import type { AgentTool } from "../agent-tool.js";
import type { McpServer } from "./config.js";
import { Connection } from "./connection.js";

type Arguments = Record<string, unknown>;

const MAX_NAME_LENGTH = 64;

/** Connects to all servers at once. A server that fails is reported in a notice, and left out. */
export async function connectServers(options: {
  servers: Readonly<Record<string, McpServer>>;
  workspace: Workspace;
  sandbox: SandboxSettings;
  takenNames: string[];
  notice(message: string): void;
}): Promise<{ tools: AgentTool[]; close(): Promise<void> }> {
  const { servers, workspace, sandbox, notice } = options;
  const connections = Object.entries(servers).map(
    ([name, server]) => new Connection(name, server, workspace, sandbox),
  );
  const listed = await Promise.all(
    connections.map(async (connection) => {
      const tools = await connection.open().catch((error) => {
        notice(`MCP server ${JSON.stringify(connection.name)} is not available. ${messageOf(error)}`);
        return [];
      });
      return tools.map((tool) => ({ connection, tool }));
    }),
  );
  // Tools are named in the order of the configuration, so that no name depends on a server's speed.
  const taken = new Set(options.takenNames);
  return {
    tools: listed.flat().map(({ connection, tool }) => agentTool(connection, tool, taken)),
    async close() {
      await Promise.all(connections.map((connection) => connection.close()));
    },
  };
}

function agentTool(connection: Connection, tool: Tool, taken: Set<string>): AgentTool<Arguments> {
  const { $schema, ...parameters } = tool.inputSchema;
  return {
    name: uniqueName(`mcp_${connection.name}_${tool.name}`, taken),
    description: tool.description ?? tool.title ?? tool.name,
    parameters,
    input: argumentsSchema(tool),
    // A readOnlyHint is only the server's word, so it changes nothing here.
    inspect: (input, { signal }) => ({
      effect: "open",
      run: () => connection.call(tool.name, input, signal),
    }),
  };
}

function uniqueName(wanted: string, taken: Set<string>): string {
  const valid = wanted.replace(/[^\w-]/g, "_");
  let name = valid;
  for (let attempt = 0; name.length > MAX_NAME_LENGTH || taken.has(name); attempt++) {
    const suffix = createHash("sha256").update(`${attempt} ${wanted}`).digest("hex").slice(0, 8);
    name = `${valid.slice(0, MAX_NAME_LENGTH - suffix.length - 1)}_${suffix}`;
  }
  taken.add(name);
  return name;
}

/** Checks the arguments and leaves them as they are: defaults are for the server to fill in. */
function argumentsSchema({ inputSchema }: Tool): z.ZodType<Arguments> {
  let declared: z.ZodType | undefined;
  return z.looseObject({}).superRefine((input, context) => {
    declared ??= toZod(inputSchema);
    for (const { path, message } of declared.safeParse(input).error?.issues ?? []) {
      context.addIssue({ code: "custom", path, message });
    }
  });
}

function toZod(schema: Tool["inputSchema"]): z.ZodType {
  // In JSON Schema a format is only a hint, and zod reads some more narrowly than servers do.
  const text = JSON.stringify(schema, (key, value) =>
    key === "format" && typeof value === "string" ? undefined : value,
  );
  try {
    return z.fromJSONSchema(JSON.parse(text));
  } catch {
    // What zod cannot express is left to the server's own check.
    return z.unknown();
  }
}
