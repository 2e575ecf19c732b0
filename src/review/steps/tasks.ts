import type { z } from "zod";
import { MinoError, stopped } from "../../sdk/core/errors.js";
import { addUsage, NO_USAGE, type Usage } from "../../sdk/core/usage.js";
import type { Session } from "../../sdk/session/types.js";
import { ellipsize } from "../../util/text.js";

/** Runs a review's tasks, and keeps account of their tokens and their failures. */
export class Crew {
  readonly usage = new Map<string, Usage>();
  readonly failures: { agent: string; subject: string; error: MinoError }[] = [];

  constructor(
    private readonly session: Session,
    private readonly signal?: AbortSignal,
  ) {}

  /** Nothing if the task fails. `subject` says what it was about. */
  async run<T = undefined>(agent: string, task: string, subject: string, output?: z.ZodType<T>) {
    const { session, signal } = this;
    const tasks = [{ agent, task }];
    const batch = await (output
      ? session.spawn(tasks, { signal, output })
      : session.spawn(tasks, { signal }));
    if (signal?.aborted) throw stopped(signal);
    this.usage.set(agent, addUsage(this.usage.get(agent) ?? NO_USAGE, batch.usage));
    const [result] = batch.results;
    if (!result || result.status === "completed") return result;
    this.failures.push({ agent, subject, error: new MinoError(result.error.code, result.error.message) });
    return undefined;
  }

  /** One sentence for all the tasks of a role that failed alike. */
  get problems(): string[] {
    const groups = new Map<string, { agent: string; message: string; subjects: string[] }>();
    for (const { agent, subject, error } of this.failures) {
      const key = `${agent} ${error.message}`;
      const group = groups.get(key) ?? { agent, message: error.message, subjects: [] };
      group.subjects.push(subject);
      groups.set(key, group);
    }
    return [...groups.values()].map(({ agent, message, subjects }) => {
      return `${agent} failed on ${ellipsize(subjects.sort().join("; "), 300)}: ${message}`;
    });
  }
}
