import { createHash } from "node:crypto";
import type { Tool } from "@modelcontextprotocol/client";
import * as z from "zod";
import { compileJsonSchema } from "../../../util/ajv.js";
import { attempt } from "../../../util/paths.js";
import { type AgentTool, defineTool } from "../agent-tool.js";
import type { Connection } from "./connection.js";

const MAX_NAME_LENGTH = 64;

/** Names a server's tool for the model. Without `tool`, it names Mino's own tool for reading the server's resources. */
type NameTool = (server: string, tool?: string) => string;

/** Each tool keeps its name for the session, so that a policy never comes to mean another tool. */
export function toolNamer(takenNames: readonly string[]): NameTool {
  const owners = new Map(takenNames.map((name) => [name, "the session"]));
  return (server, tool) => {
    const owner = JSON.stringify([server, tool]);
    const isFree = (name: string) => name.length <= MAX_NAME_LENGTH && (owners.get(name) ?? owner) === owner;
    const wanted = `mcp_${server}_${tool ?? "read_resource"}`;
    const valid = wanted.replace(/[^\w-]/g, "_");
    let name = valid;
    for (let round = 0; !isFree(name); round++) {
      const suffix = createHash("sha256").update(`${round} ${wanted}`).digest("hex").slice(0, 8);
      name = `${valid.slice(0, MAX_NAME_LENGTH - suffix.length - 1)}_${suffix}`;
    }
    owners.set(name, owner);
    return name;
  };
}

export function agentTools(connection: Connection, nameOf: NameTool): AgentTool[] {
  // A server may list one tool twice, and services refuse a repeated name.
  const listed = new Map(connection.tools.map((tool) => [nameOf(connection.name, tool.name), tool]));
  const tools = [...listed].map(([name, tool]) => serverTool(connection, tool, name));
  return connection.hasResources ? [...tools, resourceTool(connection, nameOf(connection.name))] : tools;
}

function serverTool(connection: Connection, tool: Tool, name: string): AgentTool<Record<string, unknown>> {
  const { $schema, ...parameters } = tool.inputSchema;
  // Formats and defaults are left to the server, and so is the whole check if the schema is not valid.
  const declared = () => attempt(() => compileJsonSchema(parameters, { validateFormats: false }));
  return {
    name,
    description: tool.description ?? tool.title ?? tool.name,
    parameters,
    input: z.lazy(() => declared() ?? z.unknown()) as z.ZodType<Record<string, unknown>>,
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
