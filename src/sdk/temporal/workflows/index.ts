// This runs in Temporal's sandbox, so nothing that it imports may use Node.
export { type Progress, progress } from "./progress.js";
export { spawnBatch } from "./spawn-batch.js";
