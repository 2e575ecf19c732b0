import type { z } from "zod";
import { messageOf } from "../../util/errors.js";
import { paragraphs } from "../../util/text.js";
import { type AnswerCheck, answerFor, SUBMIT_RESULT } from "../agent/answer.js";
import { runTurn } from "../agent/loop.js";
import { Meter } from "../agent/meter.js";
import { ROLE_RULE, roleMessage, subagentRules } from "../agent/prompts.js";
import { type Agent, type Scope, Turn } from "../agent/turn.js";
import { readRoleText, roleAllows } from "../catalog/roles.js";
import { skillsSection } from "../catalog/sections.js";
import { MinoError, stopped } from "../core/errors.js";
import type { RunResult, TaskResult } from "../core/results.js";
import { NO_USAGE } from "../core/usage.js";
import { skillViewTool } from "../tools/skill-view.js";
import type { Workspace } from "../workspace/workspace.js";
import { type Job, refOf } from "./jobs.js";
import type { Team } from "./team.js";

/** Waits for a place in the pool and runs one job. Never rejects: a failure is the result's status. */
export async function runJob<T>(
  team: Team,
  job: Job,
  scope: Scope,
  output?: z.ZodType<T>,
  checkAnswer?: AnswerCheck<T>,
): Promise<TaskResult<T>> {
  const subagent = new Subagent(team, job, scope, output, checkAnswer);
  const ending = await team.pool
    .use(scope.signal, () => subagent.run())
    .then(
      ({ output }) => ({ status: "completed", output }) as const,
      (error: unknown) => failure(scope.signal.aborted ? stopped(scope.signal) : error),
    );
  const result = { agent: job.agent, ...subagent.done, missingTools: missingTools(team, job), ...ending };
  scope.emit({ type: "subagent_end", subagent: refOf(job, result.sessionId), result });
  return result;
}

class Subagent<T> {
  /** How far it has come. */
  done: Pick<TaskResult, "sessionId" | "text" | "requests" | "toolCalls" | "usage" | "patch"> = {
    sessionId: null,
    text: "",
    requests: 0,
    toolCalls: 0,
    usage: NO_USAGE,
  };

  constructor(
    private readonly team: Team,
    private readonly job: Job,
    private readonly parent: Scope,
    private readonly output?: z.ZodType<T>,
    private readonly checkAnswer?: AnswerCheck<T>,
  ) {}

  async run(): Promise<RunResult<T>> {
    const { team, job, parent } = this;
    parent.meter.throwIfSpent();
    const roleText = job.role ? await readRoleText(team.roles.root, job.role) : "";
    if (!job.isolated) return this.#work(job.workspace ?? team.workspace, roleText);

    const { openRepository } = await import("../checkout/repository.js");
    const { isolate } = await import("../checkout/isolated.js");
    await using checkout = await isolate(
      await openRepository(team.workspace.root, parent.signal),
      team.workspace,
      team.sandbox,
    );
    try {
      return await this.#work(checkout.workspace, roleText);
    } finally {
      // A task that failed may still have done work worth keeping.
      if (!parent.signal.aborted) this.done.patch = await checkout.patch();
    }
  }

  async #work(workspace: Workspace, roleText: string): Promise<RunResult<T>> {
    const { team, job } = this;
    const { model, gate, store, limits, skills } = team;
    const { sessionId: id, role, delegation, position } = job;
    const subagent = refOf(job, id);
    const answer = answerFor(this.output, this.checkAnswer);
    const copy = skills.root === team.workspace.root ? (workspace.seenAt ?? workspace.root) : undefined;
    const tools = team.tools
      .filter(({ name }) => !role || roleAllows(role, name))
      .map((tool) => (tool.name === "skill_view" ? skillViewTool({ ...skills, copy }) : tool));
    const instructions = paragraphs(
      team.instructions,
      subagentRules(delegation?.answerBytes),
      roleText && ROLE_RULE,
      tools.some(({ name }) => name === "skill_view") && skillsSection(skills.root, skills.entries),
    );
    const text = role && roleText ? roleMessage(role.name, role.source, roleText, job.task) : job.task;

    using log = store.subagentLog(id, workspace.root, {
      agent: job.agent,
      callId: delegation?.callId ?? null,
      position,
    });
    const own = { requests: limits.subagentRequests, toolCalls: limits.subagentToolCalls };
    const agent: Agent = { id, subagent, model, instructions, log, workspace, gate, limits: own, drift: 0 };
    const turn = new Turn(agent, this.#scope(), tools.concat(answer.tool ?? []));
    this.parent.emit({ type: "subagent_start", subagent });
    try {
      return await runTurn(turn, { text }, answer);
    } finally {
      this.done = turn.progress;
      store.log.append({ kind: "usage", usage: this.done.usage });
    }
  }

  #scope(): Scope {
    const { parent, job } = this;
    const subagent = refOf(job, job.sessionId);
    return {
      ...parent,
      meter: new Meter(parent.meter),
      emit(event) {
        if (event.type !== "text" && event.type !== "reasoning") parent.emit({ ...event, subagent });
      },
    };
  }
}

function failure(error: unknown) {
  const code = error instanceof MinoError ? error.code : "agent_unavailable";
  return {
    status: code === "cancelled" ? code : "failed",
    error: { code, message: messageOf(error) },
  } as const;
}

function missingTools({ tools }: Team, { role }: Job): string[] {
  return (role?.tools ?? []).filter(
    (listed) => listed !== SUBMIT_RESULT && !tools.some(({ name }) => name === listed),
  );
}
