// This file defines a batch. The client, the workflow and the worker each check what reaches them.
import * as z from "zod";
import { usableJsonSchema } from "../../util/json-schema.js";
import { checkInput } from "../check.js";
import { MinoError } from "../core/errors.js";
import { address } from "./address.js";
import {
  BATCH_BYTES,
  BATCH_TASKS,
  bytesOf,
  HISTORY_LIMIT,
  PART_TASKS,
  PAYLOAD_BYTES,
  PAYLOAD_LIMIT,
  WORKFLOW_TASKS,
} from "./limits.js";

export interface RepositoryTask {
  task: string;
  agent?: string | null | undefined;
  /** A git URL without credentials. */
  repository: string;
  /** A whole commit id, so that every attempt starts from the same files. */
  commit: string;
}

export interface BatchOptions {
  /** A JSON Schema for each task's answer. */
  output?: Record<string, unknown> | undefined;
  /** How often a task may start. Default 3. */
  attempts?: number | undefined;
  /** The longest that one attempt may take. Default 3,600. */
  timeoutSeconds?: number | undefined;
  /** A worker that is silent for this long counts as dead. Default 30. */
  heartbeatSeconds?: number | undefined;
  /** A ceiling on the whole batch, in tokens or US dollars. At most one request crosses it. */
  budget?: { tokens?: number | undefined; cost?: number | undefined } | undefined;
}

const task = z.strictObject({
  task: z.string().refine((text) => text.trim(), "It is empty"),
  agent: z.string().min(1).max(64).nullish(),
  repository: address,
  commit: z
    .string()
    .trim()
    .toLowerCase()
    .regex(/^([\da-f]{40}|[\da-f]{64})$/, "Expected a whole commit id, as git ls-remote prints it"),
});

// The length is checked first, so that a huge list is refused at once.
const tasks = z
  .array(z.unknown())
  .max(BATCH_TASKS, "A batch takes at most 10,000 tasks. Split it")
  .pipe(z.array(task));

const budget = z.strictObject({ tokens: z.int().min(0).optional(), cost: z.number().min(0).optional() });

/** A batch's budget as its tasks get it, with the id of the workflow that keeps its ledger. */
const batchBudget = budget.extend({ ledgerId: z.string(), leaseSeconds: z.number().positive() });
export type BatchBudget = z.output<typeof batchBudget>;

export const answer = z.union(
  [
    z.boolean(),
    z.strictObject({ approved: z.boolean(), reason: z.string().optional() }),
    z.strictObject({ approved: z.literal(true), input: z.json() }),
  ],
  "Expected true, false, { approved, reason } or { approved: true, input }",
);
export type Answers = Record<string, z.output<typeof answer>>;

const YEAR_SECONDS = 365 * 24 * 3600;

export const batchOptions = z.strictObject({
  output: usableJsonSchema.optional(),
  attempts: z.int().min(1).max(1000).default(3),
  timeoutSeconds: z.int().min(1).max(YEAR_SECONDS).default(3600),
  heartbeatSeconds: z.int().min(2).max(YEAR_SECONDS).default(30),
  budget: budget.optional(),
});
export type Settings = z.output<typeof batchOptions>;

/** This is the argument of one task's activity. `total` counts the tasks of its workflow. */
export const assignment = task.extend({
  output: usableJsonSchema.optional(),
  total: z.int().min(1),
  budget: batchBudget.optional(),
  /** Is present once the task has waited for an approval. */
  resume: z.strictObject({ logKey: z.string(), answers: z.record(z.string(), answer) }).optional(),
});
export type Assignment = z.output<typeof assignment>;

/** Checks the tasks, and divides them into the lists that one workflow each can run. There is at least one. */
export function checkTasks(given: unknown, { output }: BatchOptions): RepositoryTask[][] {
  const checked = checkInput(tasks, given, "tasks");
  // Every activity carries the schema, and a workflow schedules all of its activities in one message.
  const schemaBytes = bytesOf(output);
  const bytes = bytesOf(checked) + checked.length * schemaBytes;
  if (bytes <= PAYLOAD_BYTES && checked.length <= WORKFLOW_TASKS) return [checked];
  if (bytes > BATCH_BYTES)
    throw tooLarge(
      "The tasks, each with the output schema, take",
      bytes,
      `the 20 MB that fit ${HISTORY_LIMIT}`,
    );

  const parts: RepositoryTask[][] = [];
  let [part, room] = [[] as RepositoryTask[], 0];
  for (const [index, task] of checked.entries()) {
    const size = bytesOf([task]) + schemaBytes;
    if (size > PAYLOAD_BYTES) throw tooLarge(`Task ${index + 1} takes`, size, PAYLOAD_LIMIT);
    if (size > room || part.length === PART_TASKS) {
      [part, room] = [[], PAYLOAD_BYTES];
      parts.push(part);
    }
    part.push(task);
    room -= size;
  }
  return parts;
}

function tooLarge(subject: string, bytes: number, limit: string): MinoError {
  const advice = "Split the work, or move shared text into a role.";
  return new MinoError("invalid_input", `${subject} ${bytes} bytes: more than ${limit}. ${advice}`);
}
