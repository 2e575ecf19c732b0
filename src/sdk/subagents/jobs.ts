import type { AgentSpec, Scope } from "../agent/agent.js";
import type { RoleEntry } from "../catalog/entries.js";
import { MinoError } from "../core/errors.js";
import type { SubagentRef } from "../core/results.js";
import { newSessionId } from "../log/ids.js";
import type { Workspace } from "../workspace/workspace.js";

/** A string is a task for a subagent with no role. */
export type Task =
  | string
  | {
      task: string;
      /** The name of a role. */
      agent?: string | null;
      /** Works on a private view of the project, and returns its changes as `patch`. */
      isolated?: boolean;
      /** The id of a subagent that has ended. It takes this task too, with its role and its conversation. */
      resume?: string;
    };

/** The start of a task's text that other tasks have too, so that a service's cache can hold it once. */
export interface SharedStart {
  text: string;
  /** Those tasks have the same role, which then comes first. Otherwise it follows the shared text. */
  includesRole: boolean;
}

/** A task with its role, its place in its batch, and the id that its subagent will have. */
export interface Job extends SubagentRef {
  sessionId: string;
  role?: RoleEntry;
  isolated: boolean;
  /** The subagent may have a log already, since this is a follow-up or its batch had begun. */
  mayHaveLog: boolean;
  /** The job works here, if not in the session's own workspace. */
  workspace?: Workspace;
  shared?: SharedStart;
  /** If the model started the job, this names its call and the bytes that the answer may take in the result. */
  delegation?: { callId: string; answerBytes: number };
  durable?: Durable;
}

/** A job with this goes on from its log, if another process has begun it. Its calls can be deferred. */
export interface Durable extends Pick<AgentSpec, "patchToSave">, Pick<Scope, "answers"> {
  /** Is called once the role has been read, so that no change that the job has made can alter its role. */
  restoreFiles(): Promise<void>;
}

export function planJobs(tasks: readonly Task[], roles: readonly RoleEntry[], common: Partial<Job>): Job[] {
  return tasks.map((given, index) => {
    const {
      task,
      agent = null,
      isolated = false,
      resume,
    } = typeof given === "string" ? { task: given } : given;
    const role = agent === null ? undefined : roleNamed(agent, roles);
    const subagent = {
      sessionId: resume?.trim().toLowerCase() ?? newSessionId(),
      mayHaveLog: resume !== undefined,
    };
    return { position: index + 1, total: tasks.length, agent, task, role, isolated, ...subagent, ...common };
  });
}

export function roleNamed(name: string, roles: readonly RoleEntry[]): RoleEntry {
  const role = roles.find((role) => role.name === name);
  if (role) return role;
  const names = roles.map((role) => role.name).join(", ");
  const choices = names ? `It has: ${names}.` : "It has no roles.";
  throw new MinoError("invalid_input", `Subagent "${name}" is not in this session's catalog. ${choices}`);
}

export function refOf<Id extends string | null>({ position, total, agent, task }: Job, sessionId: Id) {
  return Object.freeze({ position, total, agent, task, sessionId });
}
