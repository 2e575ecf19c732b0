// Turns flags, the environment and the files in the Mino home into the library's options.

import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import {
  DEFAULT_INSTRUCTIONS,
  DEFAULT_LIMITS,
  type Limits,
  listAgents,
  minoHome,
  type SessionOptions,
} from "mino-sdk";
import { unreplacedBuiltinAgents } from "mino-sdk/review";
import { paragraphs } from "../../util/text.js";
import { usageError } from "../exit.js";
import type { Flags } from "../flags.js";
import { readConfig } from "./config.js";
import { readOptional } from "./files.js";
import { loadServers } from "./mcp-file.js";
import { benchOptions, sessionSandbox } from "./sandbox-access.js";
import { findSession, latestSession } from "./saved-sessions.js";
import { makeModels } from "./service.js";
import { dateAndSystem } from "./surroundings.js";

export function projectOf(flags: Flags): string {
  const cwd = resolve(flags.cwd ?? ".");
  if (isFolder(cwd)) return cwd;
  throw usageError(`${cwd} is not a folder. Name the project with --cwd.`);
}

/** The library passes over a missing folder of roles or skills, but one that was typed is a mistake. */
export function projectOptions(flags: Flags) {
  const cwd = projectOf(flags);
  for (const kind of ["agent", "skill"] as const) {
    const missing = flags[`${kind}Dir`]?.find((dir) => !isFolder(resolve(cwd, dir)));
    if (missing !== undefined) throw usageError(`--${kind}-dir ${missing} is not a folder of ${cwd}.`);
  }
  return { cwd, agentDirs: flags.agentDir };
}

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

/** Returns the model and the limits. In saved settings, 0 stands for the default. */
export async function modelOptions(flags: Flags) {
  const config = await readConfig();
  const { model, agentModels } = makeModels(flags, config);
  const cost = flags.maxCost ?? (config.max_cost || undefined);
  const needPrices = cost === undefined ? [] : [model, ...Object.values(agentModels)];
  await Promise.all(needPrices.map((each) => each.findPrice?.()));
  const unpriced = needPrices.find(({ price }) => !price);
  if (unpriced)
    throw usageError(
      `--max-cost needs a price, and none is known for ${unpriced.name}. Set price in config.json, or use --max-tokens.`,
    );
  return {
    model,
    agentModels,
    limits: {
      cost,
      requests: (flags.maxRequests ?? config.max_requests) || DEFAULT_LIMITS.requests,
      toolCalls: flags.maxToolCalls ?? (config.max_tool_calls || DEFAULT_LIMITS.toolCalls),
      tokens: flags.maxTokens,
      concurrentSubagents: config.max_concurrent_subagents || undefined,
    },
  };
}

/** A review has no turn, so the flags limit each of its tasks. */
export function reviewLimits({ tokens, cost, concurrentSubagents }: Partial<Limits>, flags: Flags) {
  const perTask = { subagentRequests: flags.maxRequests, subagentToolCalls: flags.maxToolCalls };
  return { tokens, cost, concurrentSubagents, ...perTask };
}

export async function reviewOptions(flags: Flags) {
  const project = projectOptions(flags);
  const { limits, ...models } = await modelOptions(flags);
  return {
    ...models,
    ...project,
    ...(await benchOptions(flags, project.cwd)),
    limits: reviewLimits(limits, flags),
  };
}

export async function sessionOptions(flags: Flags) {
  const saved = await sessionToResume(flags);
  const project = projectOptions({ ...flags, cwd: flags.cwd ?? saved?.cwd });
  const identity = (await readOptional(join(minoHome(), "SOUL.md"))).trim() || DEFAULT_INSTRUCTIONS;
  return {
    ...(await modelOptions(flags)),
    ...project,
    skillDirs: flags.skillDir,
    resume: saved?.id,
    mode: flags.mode,
    sandbox: await sessionSandbox(flags, project.cwd),
    instructions: paragraphs(identity, dateAndSystem()),
    mcpServers: await loadServers(),
    agents: unreplacedBuiltinAgents(await listAgents(project)),
    memory: true,
  } satisfies SessionOptions;
}

function sessionToResume(flags: Flags) {
  if (flags.continue) return latestSession(projectOf(flags));
  if (flags.resume === true)
    throw usageError("--resume needs an id, except in a chat at a terminal. List them with mino sessions.");
  return flags.resume === undefined ? undefined : findSession(flags.resume);
}
