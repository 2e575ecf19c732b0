import { messageOf } from "../../util/errors.js";
import { paragraphs } from "../../util/text.js";
import { type AgentSpec, createAgent, type Runtime, type Scope } from "../agent/agent.js";
import type { AnswerOptions } from "../agent/answer.js";
import { runTurn } from "../agent/loop.js";
import { ROLE_RULE, roleMessage, subagentRules } from "../agent/prompts.js";
import { Turn } from "../agent/turn.js";
import { PARENT_ONLY_TOOLS } from "../catalog/entries.js";
import { readRoleText, roleAllows } from "../catalog/roles.js";
import { MinoError, stopped } from "../core/errors.js";
import type { RunResult, TaskResult } from "../core/results.js";
import { NO_USAGE } from "../core/usage.js";
import { SUBMIT_RESULT } from "../log/turn-state.js";
import { type SkillCatalog, skillViewTool } from "../tools/skill-view.js";
import type { Workspace } from "../workspace/workspace.js";
import { type Job, refOf } from "./jobs.js";
import { modelOfRole } from "./role-models.js";

type Progress = Pick<TaskResult, "sessionId" | "text" | "requests" | "toolCalls" | "usage" | "patch">;

/** Waits for a place in the pool and runs one job. Never rejects: a failure is the result's status. */
export async function runJob<T>(runtime: Runtime, job: Job, scope: Scope, answer?: AnswerOptions<T>) {
  let progress: Progress = { sessionId: null, text: "", requests: 0, toolCalls: 0, usage: NO_USAGE };

  async function run(): Promise<RunResult<T>> {
    const { workspace } = runtime.defaults;
    scope.meter.throwIfSpent();
    const roleText = job.role ? await readRoleText(runtime.catalogs.root, job.role) : "";
    if (!job.isolated) return runIn(job.workspace ?? workspace, roleText);

    const { openRepository } = await import("../checkout/repository.js");
    const { isolate } = await import("../checkout/isolated.js");
    const repository = await openRepository(workspace.root, scope.signal);
    await using checkout = await isolate(repository, workspace, runtime.sandbox);
    try {
      return await runIn(checkout.workspace, roleText);
    } finally {
      // A task that failed may still have done work worth keeping.
      if (!scope.signal.aborted) progress.patch = await checkout.patch();
    }
  }

  async function runIn(workspace: Workspace, roleText: string): Promise<RunResult<T>> {
    const { text, sharedPrefix } = firstMessage(job, roleText);
    const agent = createAgent(runtime, { ...subagentSpec(runtime, job, workspace, roleText), sharedPrefix });
    await using _log = agent.log;
    const turn = new Turn(agent, scope, answer);
    scope.emit({ type: "subagent_start", subagent: refOf(job, agent.id) });
    try {
      return await runTurn(turn, { text });
    } finally {
      progress = turn.progress;
      runtime.logs.main.append({ kind: "usage", usage: progress.usage });
    }
  }

  const ending = await runtime.pool.use(scope.signal, run).then(
    ({ output }) => ({ status: "completed", output }) as const,
    (error: unknown) => failure(scope.signal.aborted ? stopped(scope.signal) : error),
  );
  const missingTools = (job.role?.tools ?? []).filter(
    (listed) => listed !== SUBMIT_RESULT && !runtime.defaults.tools.some(({ name }) => name === listed),
  );
  const result: TaskResult<T> = { agent: job.agent, ...progress, missingTools, ...ending };
  scope.emit({ type: "subagent_end", subagent: refOf(job, result.sessionId), result });
  return result;
}

function firstMessage({ role, task, shared }: Job, roleText: string) {
  const withRole = (text: string) =>
    role && roleText ? roleMessage(role.name, role.source, roleText, text) : text;
  if (!shared) return { text: withRole(task) };
  if (shared.includesRole) return { text: withRole(task), sharedPrefix: withRole(shared.text) };
  const own = task.slice(shared.text.length).trimStart();
  return { text: paragraphs(shared.text, withRole(own)), sharedPrefix: shared.text };
}

function subagentSpec(runtime: Runtime, job: Job, workspace: Workspace, roleText: string): AgentSpec {
  const { defaults, catalogs, limits } = runtime;
  const { role, delegation } = job;
  const copy = catalogs.root === defaults.workspace.root ? (workspace.seenAt ?? workspace.root) : undefined;
  const skills: SkillCatalog = { root: catalogs.root, entries: catalogs.skills, copy };
  const tools = defaults.tools
    .filter(({ name }) => !PARENT_ONLY_TOOLS.includes(name) && (!role || roleAllows(role, name)))
    .map((tool) => (tool.name === "skill_view" ? skillViewTool(skills) : tool));
  return {
    model: modelOfRole(runtime.agentModels, job.agent) ?? defaults.model,
    instructions: paragraphs(
      defaults.instructions,
      subagentRules(delegation?.answerBytes),
      roleText && ROLE_RULE,
    ),
    tools: () => tools,
    workspace,
    limits: { requests: limits.subagentRequests, toolCalls: limits.subagentToolCalls },
    subagent: refOf(job, job.sessionId),
    parentCallId: delegation?.callId,
  };
}

function failure(error: unknown) {
  const code = error instanceof MinoError ? error.code : "agent_unavailable";
  return {
    status: code === "cancelled" ? code : "failed",
    error: { code, message: messageOf(error) },
  } as const;
}
