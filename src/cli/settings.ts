// From flags, the environment and the files in the Mino home to the library's options.
import { statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { type AgentDefinition, listAgents, type Session, type SessionOptions } from "mino-sdk";
import { builtinAgents } from "mino-sdk/review";
import { readConfig } from "./config.js";
import { usageError } from "./exit.js";
import { home, readOptional } from "./files.js";
import type { Flags } from "./flags.js";
import { loadServers } from "./mcp-file.js";
import { findSession } from "./saved.js";
import { connect } from "./service.js";

export function projectOf(flags: Flags): string {
  const cwd = resolve(flags.cwd ?? ".");
  if (statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) return cwd;
  throw usageError(`${cwd} is not a folder. Name the project with --cwd.`);
}

/** The model and the limits. A limit of 0 means the default. */
export async function modelOptions(flags: Flags) {
  const config = await readConfig();
  return {
    model: connect(flags, config),
    limits: {
      requests: (flags.maxRequests ?? config.max_requests) || undefined,
      toolCalls: (flags.maxToolCalls ?? config.max_tool_calls) || undefined,
      tokens: flags.maxTokens || undefined,
      concurrentSubagents: config.max_concurrent_subagents || undefined,
    },
  };
}

/** A review has no turn, so the flags limit each of its tasks. */
export async function reviewOptions(flags: Flags) {
  const { model, limits } = await modelOptions(flags);
  return {
    model,
    limits: {
      tokens: limits.tokens,
      concurrentSubagents: limits.concurrentSubagents,
      subagentRequests: flags.maxRequests || undefined,
      subagentToolCalls: flags.maxToolCalls || undefined,
    },
  };
}

export async function sessionOptions(flags: Flags): Promise<SessionOptions> {
  const saved = flags.resume === undefined ? undefined : await findSession(flags.resume);
  const project = { cwd: projectOf({ cwd: flags.cwd ?? saved?.cwd }), agentDirs: flags.agentDir };
  return {
    ...(await modelOptions(flags)),
    ...project,
    resume: saved?.id,
    mode: flags.mode,
    sandbox: flags.sandbox,
    instructions: (await readOptional(join(home(), "SOUL.md"))).trim() || undefined,
    mcpServers: await loadServers(),
    agents: offeredBuiltins(await listAgents(project)),
    memory: true,
  };
}

/** A broken role file keeps its name, or the built-in role might bring tools that its author left out. */
export function offeredBuiltins({ agents, skipped }: Pick<Session, "agents" | "skipped">): AgentDefinition[] {
  const taken = new Set([
    ...agents.map(({ name }) => name),
    ...skipped.map(({ path }) => basename(path).toLowerCase().split(".")[0]),
  ]);
  return builtinAgents.filter(({ name }) => !taken.has(name));
}
