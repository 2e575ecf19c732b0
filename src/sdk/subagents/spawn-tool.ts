import { z } from "zod";
import { messageOf } from "../../util/errors.js";
import type { Runtime, Scope } from "../agent/agent.js";
import { blocked, ToolFailure } from "../core/errors.js";
import { type AgentTool, jsonSchemaOf } from "../tools/agent-tool.js";
import type { Background } from "./background.js";
import { runBatch } from "./batch.js";
import { type Job, planJobs, type Task } from "./jobs.js";
import { answerBytes, batchReport } from "./report.js";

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
const listOf = <T extends z.ZodType>(item: T) => z.array(item).min(1).max(10);

// The model is shown one form of a task, but a bare string or a missing role is accepted too.
const shown = z.strictObject({ tasks: listOf(z.strictObject({ agent, task })) });
const shownWithBackground = shown.extend({
  background: z.boolean().optional().describe("Return at once. Each result arrives later, as a message"),
});
const lenientTask = z.preprocess(
  (item) => (typeof item === "string" ? { task: item } : item),
  z.object({ agent: agent.optional(), task }),
);
const input = z.object({
  tasks: listOf(lenientTask).refine(
    (tasks) => Buffer.byteLength(tasks.map(({ task }) => task).join("")) <= BATCH_BYTES,
    "The tasks take at most 32 KiB together",
  ),
  background: z.boolean().optional(),
});

/** Makes `spawn_agent` for one turn. The tool counts the subagents that this turn starts. */
export function spawnTool(
  runtime: Runtime,
  scope: Scope,
  background?: Background,
): AgentTool<z.infer<typeof input>> {
  let started = 0;
  return {
    name: "spawn_agent",
    description: DESCRIPTION,
    get parameters() {
      return jsonSchemaOf(background ? shownWithBackground : shown);
    },
    input,
    inspect(args, { callId }) {
      const jobs = delegatedJobs(runtime, args.tasks, callId);
      if (started + jobs.length > runtime.limits.subagents) {
        throw blocked(`A turn may start ${runtime.limits.subagents} subagents, and ${started} have started.`);
      }
      return {
        effect: "open",
        fields: [
          { label: "Subagents", value: `${jobs.length}${args.background ? ", in the background" : ""}` },
          ...jobs.map(({ position, agent, task }) => ({
            label: `Task ${position}${agent ? ` (${agent})` : ""}`,
            value: task,
          })),
        ],
        warning: WARNING,
        async run() {
          started += jobs.length;
          if (background && args.background) return background.start(jobs, scope.preface);
          const { status, results } = await runBatch<undefined>(runtime, jobs, scope);
          if (status !== "completed") throw new ToolFailure(status, batchReport(results));
          return batchReport(results);
        },
      };
    },
  };
}

function delegatedJobs(runtime: Runtime, tasks: Task[], callId: string): Job[] {
  try {
    const delegation = { callId, answerBytes: answerBytes(tasks.length) };
    return planJobs(tasks, runtime.catalogs.roles, { delegation });
  } catch (error) {
    throw new ToolFailure("invalid_arguments", messageOf(error));
  }
}
