import * as z from "zod";
import { messageOf } from "../../util/errors.js";
import type { Runtime, Scope } from "../agent/agent.js";
import { blocked, CallWaits, ToolFailure } from "../core/errors.js";
import type { AgentTool } from "../tools/agent-tool.js";
import { jsonSchemaOf } from "../tools/schema.js";
import type { Background } from "./background.js";
import { runBatch } from "./batch.js";
import { checkFollowUps } from "./follow-ups.js";
import { type Job, planJobs, type TaskSpec } from "./jobs.js";
import { answerBytes, batchReport } from "./report.js";
import { waitsForApproval } from "./result.js";

const DESCRIPTION = `Delegate 1 to 10 tasks to subagents, which work in parallel and return only their answers.
A subagent sees nothing of this conversation, so each task must stand alone: give the goal, the paths, and what to report.
Do not give parallel tasks the same files to change. Do a small job yourself.`;

const WARNING = "This approves the delegation alone: the subagents' calls are decided one by one.";

const TASK_BYTES = 8 * 1024;
const BATCH_BYTES = 32 * 1024;

const agent = z
  .string()
  .min(1)
  .nullable()
  .describe("A role from the catalog, or null for a general subagent");
const task = z
  .string()
  .refine((text) => text.trim() !== "", "A task must not be empty")
  .refine((text) => Buffer.byteLength(text) <= TASK_BYTES, "A task takes at most 8 KiB");
const resume = z
  .string()
  .optional()
  .describe("The session id of a subagent that has ended, to give it a follow-up task");
const listOf = <T extends z.ZodType>(item: T) => z.array(item).min(1).max(10);

// The model is shown one form of a task, but a bare string or a missing role is accepted too.
const shown = z.strictObject({ tasks: listOf(z.strictObject({ agent, task, resume })) });
const shownWithBackground = shown.extend({
  background: z.boolean().optional().describe("Return at once. Each result arrives later, as a message"),
});
const lenientTask = z.preprocess(
  (item) => (typeof item === "string" ? { task: item } : item),
  z.object({ agent: agent.optional(), task, resume }),
);
const input = z.object({
  tasks: listOf(lenientTask).refine(
    (tasks) => Buffer.byteLength(tasks.map(({ task }) => task).join("")) <= BATCH_BYTES,
    "The tasks take at most 32 KiB together",
  ),
  background: z.boolean().optional(),
});

/** Makes `spawn_agent` for one turn. */
export function spawnTool(
  runtime: Runtime,
  scope: Scope,
  background?: Background,
): AgentTool<z.infer<typeof input>> {
  return {
    name: "spawn_agent",
    description: DESCRIPTION,
    parameters: jsonSchemaOf(background ? shownWithBackground : shown),
    input,
    async inspect(args, { callId }) {
      const { openCalls, turn } = runtime.logs.main.state;
      const begun = openCalls.get(callId)?.start?.subagents;
      const jobs = await delegatedJobs(runtime, args.tasks, callId, begun);
      if (!begun && turn.subagents + jobs.length > runtime.limits.subagents) {
        throw blocked(
          `A turn may start ${runtime.limits.subagents} subagents, and ${turn.subagents} have started.`,
        );
      }
      const detached = args.background && !begun ? background : undefined;
      return {
        effect: "open",
        subagents: detached ? undefined : jobs.map(({ sessionId }) => sessionId),
        fields: [
          { label: "Subagents", value: `${jobs.length}${args.background ? ", in the background" : ""}` },
          ...jobs.map(({ position, agent, task, resume }) => ({
            label: `${resume === undefined ? "Task" : "Follow-up"} ${position}${agent ? ` (${agent})` : ""}`,
            value: task,
          })),
        ],
        warning: WARNING,
        async run() {
          if (detached) return detached.start(jobs, scope.preface);
          const { status, results } = await runBatch<undefined>(runtime, jobs, scope);
          if (results.some(waitsForApproval)) throw new CallWaits();
          if (status !== "completed") throw new ToolFailure(status, batchReport(results));
          return batchReport(results);
        },
      };
    },
  };
}

/** `begun` holds the ids that the subagents were given, if this call has begun before. */
async function delegatedJobs(
  runtime: Runtime,
  tasks: TaskSpec[],
  callId: string,
  begun?: string[],
): Promise<Job[]> {
  try {
    const delegation = { callId, answerBytes: answerBytes(tasks.length) };
    const planned = planJobs(tasks, runtime.catalogs.roles);
    const jobs = await checkFollowUps(runtime, planned, begun ? [] : runtime.logs.inOpenBatch);
    return jobs.map((job, index) => ({ ...job, delegation, sessionId: begun?.[index] ?? job.sessionId }));
  } catch (error) {
    throw new ToolFailure("invalid_arguments", messageOf(error));
  }
}
