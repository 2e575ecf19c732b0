// This file defines a batch. The client, the workflow and the worker each check what reaches them.
import { z } from "zod";
import { checkableJsonSchema } from "../../util/json-schema.js";
import { checkInput } from "../check.js";
import { MinoError } from "../core/errors.js";
import { address } from "./address.js";
import { bytesOf, MAX_TASKS, PAYLOAD_BYTES, PAYLOAD_LIMIT, TASKS_LIMIT } from "./limits.js";

export interface RepositoryTask {
  task: string;
  agent?: string | null;
  /** A git URL without credentials. */
  repository: string;
  /** A whole commit id, so that every attempt starts from the same files. */
  commit: string;
}

export interface BatchOptions {
  /** A JSON Schema for each task's answer. */
  output?: Record<string, unknown>;
  /** How often a task may start. Default 3. */
  attempts?: number;
  /** The longest that one attempt may take. Default 3,600. */
  timeoutSeconds?: number;
  /** A worker that is silent for this long counts as dead. Default 30. */
  heartbeatSeconds?: number;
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
  .max(MAX_TASKS, `More than ${TASKS_LIMIT}. Split the batch`)
  .pipe(z.array(task));

const YEAR_SECONDS = 365 * 24 * 3600;

export const batchOptions = z.strictObject({
  output: checkableJsonSchema().optional(),
  attempts: z.int().min(1).max(1000).default(3),
  timeoutSeconds: z.int().min(1).max(YEAR_SECONDS).default(3600),
  heartbeatSeconds: z.int().min(2).max(YEAR_SECONDS).default(30),
});

/** This is the argument of one task's activity. `total` counts the batch's tasks. */
export const assignment = task.extend({ output: checkableJsonSchema().optional(), total: z.int().min(1) });
export type Assignment = z.output<typeof assignment>;

export function checkTasks(given: unknown, { output }: BatchOptions): RepositoryTask[] {
  const checked = checkInput(tasks, given, "tasks");
  // Every activity carries the schema, and all are scheduled in one message.
  const bytes = bytesOf(checked) + checked.length * bytesOf(output);
  if (bytes <= PAYLOAD_BYTES) return checked;
  throw new MinoError(
    "invalid_input",
    `The tasks, each with the output schema, take ${bytes} bytes: more than ${PAYLOAD_LIMIT}. Split the batch, or move shared text into a role.`,
  );
}
