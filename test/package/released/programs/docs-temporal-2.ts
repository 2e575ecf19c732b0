import { Client } from "@temporalio/client";
import { readBatch, startBatch } from "mino-sdk/temporal";
import { progress } from "mino-sdk/temporal/workflows";
import { z } from "zod";

const answer = z.object({ summary: z.string() });
const task = {
  repository: "https://github.com/OWNER/shop.git",
  commit: "0123456789abcdef0123456789abcdef01234567",
  task: "Replace the var declarations with const or let, and run the tests.",
};

const handle = await startBatch(new Client(), [task], { taskQueue: "mino", output: z.toJSONSchema(answer) });
console.log(await handle.query(progress)); // { pending, completed, failed, cancelled, usage }

const { results } = await readBatch<z.infer<typeof answer>>(handle);
for (const result of results) console.log(result.status === "completed" ? result.output : result.error, result.patch);
