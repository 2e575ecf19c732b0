import { createHash } from "node:crypto";
import type { Tool } from "@modelcontextprotocol/client";
import { z } from "zod";
import { type AgentTool, defineTool } from "../agent-tool.js";
import type { Connection } from "./connection.js";

type Arguments = Record<string, unknown>;

const MAX_NAME_LENGTH = 64;

/** Gives each tool a name that it keeps for the session, so that a policy never comes to mean another tool. */
export class ToolNames {
  readonly #taken: Set<string>;
  readonly #given = new Map<string, string>();

  constructor(taken: readonly string[]) {
    this.#taken = new Set(taken);
  }

  /** Without `tool`, it names Mino's own tool for reading the server's resources. */
  of(server: string, tool?: string): string {
    const key = JSON.stringify([server, tool]);
    const name = this.#given.get(key) ?? uniqueName(`mcp_${server}_${tool ?? "read_resource"}`, this.#taken);
    this.#given.set(key, name);
    return name;
  }
}

export function agentTools(connection: Connection, names: ToolNames): AgentTool[] {
  // A server may list one tool twice, and services refuse a repeated name.
  const listed = new Map(connection.tools.map((tool) => [names.of(connection.name, tool.name), tool]));
  const tools = [...listed].map(([name, tool]) => serverTool(connection, tool, name));
  return connection.hasResources ? [...tools, resourceTool(connection, names.of(connection.name))] : tools;
}

function serverTool(connection: Connection, tool: Tool, name: string): AgentTool<Arguments> {
  const { $schema, ...parameters } = tool.inputSchema;
  return {
    name,
    description: tool.description ?? tool.title ?? tool.name,
    parameters,
    input: argumentsSchema(tool),
    // A readOnlyHint is only the server's word, so it changes nothing here.
    inspect: (input, { signal }) => ({ effect: "open", run: () => connection.callTool(tool, input, signal) }),
  };
}

const resourceArguments = z.strictObject({ uri: z.string().min(1) });

function resourceTool(connection: Connection, name: string): AgentTool {
  return defineTool({
    name,
    description: `Read a resource of the server "${connection.name}" by its URI, such as one that a result links to.`,
    input: resourceArguments,
    // The URI leaves the machine and the server may fetch it, so this asks like any of the server's tools.
    inspect: ({ uri }, { signal }) => ({ effect: "open", run: () => connection.readResource(uri, signal) }),
  });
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
    declared ??= lenientSchemaOf(inputSchema);
    for (const { path, message } of declared.safeParse(input).error?.issues ?? []) {
      context.addIssue({ code: "custom", path, message });
    }
  });
}

function lenientSchemaOf(schema: Tool["inputSchema"]): z.ZodType {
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
