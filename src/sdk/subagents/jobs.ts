import type { RoleEntry } from "../catalog/entries.js";
import { MinoError } from "../core/errors.js";
import type { SubagentRef } from "../core/results.js";
import { newSessionId } from "../log/paths.js";
import type { Workspace } from "../workspace/workspace.js";

/** A string is a task for the general subagent. */
export type Task = string | { task: string; agent?: string | null; isolated?: boolean };

/** A task with its role, its place in its batch, and the id that its subagent will have. */
export interface Job extends SubagentRef {
  sessionId: string;
  role?: RoleEntry;
  isolated: boolean;
  /** Where it works, if not in the session's own workspace. */
  workspace?: Workspace;
  /** Present when the model delegated: its call, and the room that this answer has in the result. */
  delegation?: { callId: string; answerBytes: number };
}

export function planJobs(tasks: readonly Task[], roles: readonly RoleEntry[]): Job[] {
  return tasks.map((given, index) => {
    const { task, agent = null, isolated = false } = typeof given === "string" ? { task: given } : given;
    const role = agent === null ? undefined : roleNamed(agent, roles);
    return {
      position: index + 1,
      total: tasks.length,
      agent,
      task,
      sessionId: newSessionId(),
      role,
      isolated,
    };
  });
}

function roleNamed(name: string, roles: readonly RoleEntry[]): RoleEntry {
  const role = roles.find((role) => role.name === name);
  if (role) return role;
  const names = roles.map((role) => role.name).join(", ");
  const choices = names ? `It has: ${names}.` : "It has no roles.";
  throw new MinoError("invalid_input", `Subagent "${name}" is not in this session's catalog. ${choices}`);
}

export function refOf({ position, total, agent, task }: Job, sessionId: string | null): SubagentRef {
  return Object.freeze({ position, total, agent, task, sessionId });
}
