import { fileURLToPath } from "node:url";
import { Worker } from "@temporalio/worker";
import { createActivities } from "mino-sdk/temporal";

const worker = await Worker.create({
  taskQueue: "mino",
  workflowsPath: fileURLToPath(import.meta.resolve("mino-sdk/temporal/workflows")),
  activities: createActivities({
    repositories: ["https://github.com/OWNER/*"],
    mode: "accept-edits",
    limits: { subagentRequests: 60, subagentToolCalls: 200 },
  }),
  maxConcurrentActivityTaskExecutions: 4,
});
await worker.run();
