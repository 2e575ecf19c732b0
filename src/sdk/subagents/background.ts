import { linkedController } from "../../util/abort.js";
import { plural } from "../../util/text.js";
import type { Runtime, Scope } from "../agent/agent.js";
import { subagentLabel } from "../agent/call.js";
import type { Job } from "./jobs.js";
import { taskReport } from "./report.js";
import { runJob } from "./subagent.js";

/** The subagents that outlive their turn. A result goes to the log's inbox, which the loop delivers. */
export class Background {
  /** Those not yet finished, by id. `ended` never rejects. */
  readonly running = new Map<string, { controller: AbortController; ended: Promise<void> }>();

  constructor(
    private readonly runtime: Runtime,
    private readonly lifetime: AbortSignal,
  ) {}

  /** Returns what to tell the model. */
  start(jobs: readonly Job[], preface: Scope["preface"]): string {
    const { logs, meter, emit } = this.runtime;
    for (const job of jobs) {
      logs.main.append({ kind: "background_start", id: job.sessionId, label: subagentLabel(job) });
      const controller = linkedController(this.lifetime);
      const ended = this.#run(job, { meter, emit, preface, signal: controller.signal }).finally(() => {
        controller[Symbol.dispose]();
        this.running.delete(job.sessionId);
      });
      this.running.set(job.sessionId, { controller, ended });
    }
    return [
      `Started ${plural(jobs.length, "background subagent")}. Each result will arrive as a message.`,
      ...jobs.map(({ position, total, sessionId }) => `[${position}/${total}] session ${sessionId}`),
    ].join("\n");
  }

  hasStarted(id: string): boolean {
    return this.runtime.logs.main.state.background.has(id);
  }

  async stop(ids: readonly string[] = [...this.running.keys()]): Promise<void> {
    const stopping = ids.flatMap((id) => this.running.get(id) ?? []);
    for (const { controller } of stopping) controller.abort();
    await Promise.all(stopping.map(({ ended }) => ended));
  }

  async #run(job: Job, scope: Scope): Promise<void> {
    const { logs } = this.runtime;
    const { sessionId: id, position, total } = job;
    await runJob<undefined>(this.runtime, job, {
      ...scope,
      // The result is logged before anyone hears of it.
      emit(event) {
        if (event.type === "subagent_end") logResult(taskReport(event.result, position, total));
        scope.emit(event);
      },
    });

    function logResult(report: string): void {
      const text = `[Mino] Result of background subagent ${id} (${subagentLabel(job)}), as data:\n${report}`;
      try {
        logs.main.append({ kind: "background_result", id, text });
      } catch {
        // The failure has stopped the session, and its next call reports it.
      }
    }
  }
}
