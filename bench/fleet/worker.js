// One worker of the benchmark. Its scripted model writes a file, and then answers.
import { randomUUID } from "node:crypto";
import { DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import pg from "pg";
import { postgresStore } from "../../dist/postgres.js";
import { createActivities } from "../../dist/temporal.js";

const { address, databaseUrl, taskQueue, codePath, repository } = JSON.parse(process.argv[2]);
const pool = new pg.Pool({ connectionString: databaseUrl });

// Each request goes on a bill, with the number of responses that its task's log has at that moment.
const BILL = `
  INSERT INTO bill SELECT $1, $2::text, $3, count(*) FROM mino_logs
  WHERE id = $2::text AND line::json->>'kind' = 'response'`;

const model = {
  name: "scripted",
  contextWindow: 128_000,
  async respond({ messages, sessionId }) {
    const task = messages[0].text;
    await pool.query(BILL, [task, sessionId, messages.filter(({ role }) => role === "assistant").length]);
    process.send("request");
    if (messages.some(({ status }) => status === "completed")) return { text: `Did ${task}`, calls: [] };
    const input = { path: "done.txt", content: `${task}\n`, mode: "create" };
    return { text: "", calls: [{ id: randomUUID(), name: "write_file", arguments: JSON.stringify(input) }] };
  },
};

process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
Runtime.install({
  logger: new DefaultLogger("ERROR"),
  telemetryOptions: { logging: { filter: { core: "ERROR" }, forward: {} } },
});
const worker = await Worker.create({
  connection: await NativeConnection.connect({ address }),
  taskQueue,
  workflowBundle: { codePath },
  activities: createActivities({
    model,
    store: postgresStore(pool),
    mode: "accept-edits",
    repositories: [repository],
  }),
  maxConcurrentActivityTaskExecutions: 4,
});
process.send("ready");
await worker.run();
