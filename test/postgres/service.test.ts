import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { EXAMPLES } from "../examples/support.js";
import { modelEnv } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";
import { hasPostgres, postgresServer } from "../support/postgres.js";
import { project } from "../support/project.js";
import { call } from "../support/session.js";

/** Starts the example with a folder and a home of its own, as on another machine. */
async function startService(env) {
  const child = spawn(process.execPath, [join(EXAMPLES, "service/server.js")], {
    cwd: project(),
    env: { ...process.env, ...env, MINO_HOME: project(), PORT: "0" },
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const { port } = JSON.parse((await once(child.stdout, "data"))[0]);
  return {
    kill: () => child.kill("SIGKILL") && once(child, "exit"),
    async send(path, body) {
      const response = await fetch(
        `http://127.0.0.1:${port}${path}`,
        body && { method: "POST", body: JSON.stringify(body) },
      );
      const lines = (await response.text())
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line));
      const text = lines.map((line) => (line.type === "text" ? line.text : "")).join("");
      return { status: response.status, text, last: lines.at(-1) };
    },
  };
}

describe.runIf(hasPostgres)("the service example", () => {
  const server = postgresServer();

  test("it streams a turn, defers a refund, is killed, and pays once in its next life", async () => {
    const { url, pool } = await server.database();
    const model = await modelServer([
      { text: "I will ask.", ...call("refund", { order: "A7", cents: 900 }) },
      "It is refunded.",
    ]);
    const env = { ...modelEnv(model), DATABASE_URL: url };
    const refunds = async () => (await pool.query("SELECT * FROM refunds")).rows;

    const first = await startService(env);
    const { text, last } = await first.send("/sessions", { text: "Order A7 came broken." });
    await first.kill();
    expect([text, last.pending, await refunds()]).toMatchObject(["I will ask.", [{ tool: "refund" }], []]);

    const second = await startService(env);
    const path = `/sessions/${last.id}`;
    expect((await second.send(path)).last).toEqual(last);
    const answers = { [last.pending[0].id]: { approved: true, input: { order: "A7", cents: 450 } } };
    expect(await second.send(path, { answers })).toMatchObject({
      text: "It is refunded.",
      last: { pending: [] },
    });
    expect((await second.send(path, { answers })).status).toBe(400);
    expect(await refunds()).toEqual([{ order_id: "A7", cents: 450 }]);
  });
});
