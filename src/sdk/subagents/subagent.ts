// A subagent is an ordinary agent with one task, a role's instructions and tools, and limits of its own.

import { paragraphs } from "../../util/text.js";
import { type AgentSpec, createAgent } from "../agent/agent.js";
import { runTurn } from "../agent/loop.js";
import { ROLE_RULE, roleMessage, subagentRules } from "../agent/prompts.js";
import { Turn } from "../agent/turn.js";
import { PARENT_ONLY_TOOLS } from "../catalog/entries.js";
import { readRoleText, roleAllows } from "../catalog/roles.js";
import { DELEGATED_LIMITS } from "../core/limits.js";
import type { Log } from "../log/log.js";
import { endTurn, INTERRUPTED } from "../log/recover.js";
import { header } from "../log/session-logs.js";
import { Sandbox } from "../sandbox/sandbox.js";
import { skillViewTool } from "../tools/skill-view.js";
import type { Workspace } from "../workspace/workspace.js";
import { type Job, refOf } from "./jobs.js";
import { type JobRun, progressOf } from "./result.js";
import { modelOfRole } from "./role-models.js";

type SubagentSpec = AgentSpec & { firstMessage: string };

/** Reads a job's role, and describes the agent that does the job in `workspace`. */
export async function subagentSpec<T>(
  { runtime, job, answer }: JobRun<T>,
  workspace: Workspace,
): Promise<SubagentSpec> {
  const { defaults, catalogs, limits, agentModels } = runtime;
  const { role, delegation } = job;
  const roleText = role ? await readRoleText(catalogs.root, role) : "";
  // The project's skills are in a copy of the project too, where the subagent's commands can run their scripts.
  const copy = catalogs.root === (job.cwd ?? defaults.workspace.root) ? workspace.seenAt : undefined;
  const skills = { root: catalogs.root, entries: catalogs.skills, copy };
  const tools = defaults.tools
    .filter(({ name }) => !PARENT_ONLY_TOOLS.includes(name) && (!role || roleAllows(role, name)))
    .map((tool) => (workspace.isCheckout && tool.onBench?.()) || tool)
    .map((tool) => (tool.name === "skill_view" ? skillViewTool(skills) : tool));
  const rules = subagentRules({
    hasOwnCopy: job.workspace !== undefined,
    isTyped: answer?.output !== undefined,
    answerBytes: delegation?.answerBytes,
  });
  const usual = delegation ? DELEGATED_LIMITS : limits;
  const { subagentRequests: requests = usual.requests, subagentToolCalls: toolCalls = usual.toolCalls } =
    limits;
  return {
    model: modelOfRole(agentModels, job.agent) ?? defaults.model,
    instructions: paragraphs(defaults.instructions, rules, roleText && ROLE_RULE),
    tools: () => tools,
    workspace,
    sandbox: new Sandbox(workspace, defaults.sandbox.settings),
    limits: { requests, toolCalls },
    subagent: refOf(job, job.sessionId),
    ...firstMessageOf(job, roleText),
  };
}

/** What other tasks share comes first in the message, since a service caches a prompt from its start. */
function firstMessageOf({ role, task, shared }: Job, roleText: string) {
  const withRole = (text: string) =>
    role && roleText ? roleMessage(role.name, role.source, roleText, text) : text;
  if (!shared) return { firstMessage: withRole(task) };
  if (shared.includesRole) return { firstMessage: withRole(task), sharedPrefix: withRole(shared.text) };
  const own = task.slice(shared.text.length).trimStart();
  return { firstMessage: paragraphs(shared.text, withRole(own)), sharedPrefix: shared.text };
}

/** Has the subagent do its job, or go on with it if it has begun. Rejects if the turn does not finish. */
export async function runSubagent<T>(run: JobRun<T>, spec: SubagentSpec, log: Log): Promise<T> {
  const { runtime, job, scope, answer, hasBegun } = run;
  const { sessionId, agent, position, isolated, cwd, delegation } = job;
  const subagent = {
    agent,
    callId: delegation?.callId ?? null,
    position,
    isolated: isolated || undefined,
    cwd,
  };
  if (!log.state.header) log.append({ ...header(sessionId, spec.workspace.root), subagent });
  // A crash may have cut off the task that this one follows up.
  if (!hasBegun) endTurn(log, INTERRUPTED);
  const text = log.state.turnStarts.length > 0 ? job.task : spec.firstMessage;
  await using _sandbox = spec.sandbox;
  // No other agent has read the rules of this project.
  if (cwd) await runtime.addContextFiles(log, cwd);
  const turn = new Turn(createAgent(runtime, spec, log), scope, answer);
  scope.emit({ type: "subagent_start", subagent: refOf(job, sessionId) });
  try {
    return (await runTurn(turn, hasBegun ? undefined : { text, callId: delegation?.callId })).output;
  } finally {
    run.progress = progressOf(sessionId, turn.state, turn.usage);
  }
}
