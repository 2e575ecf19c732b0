export { type ActivityOptions, createActivities } from "./activities.js";
export { answerPendingCall, listPendingCalls } from "./approvals.js";
export type { BatchOptions, RepositoryTask } from "./batch.js";
export { readBatch, startBatch } from "./client.js";
