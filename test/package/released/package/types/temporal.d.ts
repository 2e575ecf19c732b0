import { S as SessionOptions } from './types-DqUgqV3T.js';
import { R as RepositoryTask, B as BatchOptions } from './batch-Csp_e8fK.js';
import { WorkflowHandle, Client } from '@temporalio/client';
import { B as BatchResult } from './results-B2TJs8t0.js';
import 'zod';
import './model-BK9ToiuF.js';

interface ActivityOptions extends Omit<SessionOptions, "cwd" | "resume" | "fork" | "background"> {
    /** Globs of the repositories that a task may name. Default: any over https or ssh. */
    repositories?: readonly string[];
}
/** The `activities` of a Temporal worker. Each task gets a session with these options. */
declare function createActivities(options?: ActivityOptions): object;

/** Starts the workflow. It checks the batch first, so that nothing refused enters Temporal's history. */
declare function startBatch(client: Client, tasks: readonly RepositoryTask[], options: BatchOptions & {
    taskQueue: string;
    workflowId?: string;
}): Promise<WorkflowHandle>;
/** Waits for a batch, and returns its results whole, even when one payload cannot hold them. */
declare function readBatch<T = undefined>(handle: WorkflowHandle): Promise<BatchResult<T>>;

export { type ActivityOptions, BatchOptions, RepositoryTask, createActivities, readBatch, startBatch };
