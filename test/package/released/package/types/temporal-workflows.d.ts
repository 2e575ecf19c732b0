import * as _temporalio_workflow from '@temporalio/workflow';
import { U as Usage, B as BatchResult } from './results-B2TJs8t0.js';
import { R as RepositoryTask, B as BatchOptions } from './batch-Csp_e8fK.js';

/** How many tasks are in each state, and the tokens of those that have ended. */
interface Progress {
    /** Waiting or running. */
    pending: number;
    completed: number;
    failed: number;
    cancelled: number;
    usage: Usage;
}
declare const progress: _temporalio_workflow.QueryDefinition<Progress, [], string>;
/** The workflow: one activity a task. A failed task is a status, and so is a cancelled batch. */
declare function spawnBatch(tasks: readonly RepositoryTask[], options?: BatchOptions): Promise<BatchResult<unknown>>;

export { type Progress, progress, spawnBatch };
