// Runs one batch on three worker processes, kills one of them again and again, and counts what went wrong.
import { execFileSync, fork, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Client, Connection } from "@temporalio/client";
import { bundleWorkflowCode, DefaultLogger } from "@temporalio/worker";
import pg from "pg";
import { readBatch, startBatch } from "../../dist/temporal.js";
import { freePort, whenUp } from "./servers.js";

const pathOf = (name) => fileURLToPath(new URL(name, import.meta.url));

/** The killing stops after this share of the requests, so that no fixed wait for a retry pads a small batch. */
const KILLING_SHARE = 0.8;

/** `databaseUrl` names an empty database. The doomed worker dies each time it has made `requestsPerKill`. */
export async function runFleet({
  address,
  databaseUrl,
  tasks: total,
  requestsPerKill,
  heartbeatSeconds = 10,
}) {
  const folder = mkdtempSync(join(tmpdir(), "mino-fleet-"));
  const [connection, pool] = [Connection.lazy({ address }), new pg.Pool({ connectionString: databaseUrl })];
  const children = new Set();
  const track = (child) => children.add(child.once("exit", () => children.delete(child))) && child;
  try {
    await pool.query("CREATE TABLE bill (task text, log text, responses_seen int, responses_logged int)");
    const origin = await serveRepository(folder, track);
    const codePath = join(folder, "workflows.js");
    const workflowsPath = pathOf("../../dist/temporal-workflows.js");
    writeFileSync(
      codePath,
      (await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger("ERROR") })).code,
    );
    const taskQueue = randomUUID();
    const settings = JSON.stringify({
      address,
      databaseUrl,
      taskQueue,
      codePath,
      repository: origin.repository,
    });

    let [requests, kills] = [0, 0];
    let crashed;
    const crash = new Promise((_, reject) => {
      crashed = reject;
    });
    function startWorker(doomed) {
      const own = mkdtempSync(join(folder, "worker-"));
      const env = { PATH: process.env.PATH, HOME: own, TMPDIR: own, MINO_BASE_URL: "http://127.0.0.1:9/v1" };
      const child = track(fork(pathOf("worker.js"), [settings], { cwd: own, env, execArgv: [] }));
      let made = 0;
      child.on(
        "exit",
        (code) => child.killed || crashed(new Error(`A worker ended by itself, with ${code}.`)),
      );
      child.on("message", (message) => {
        if (message !== "request") return;
        requests++;
        if (!doomed || ++made !== requestsPerKill || requests > 2 * total * KILLING_SHARE) return;
        child.kill("SIGKILL");
        kills++;
        startWorker(true);
      });
      return once(child, "message");
    }
    await Promise.race([crash, Promise.all([true, false, false].map(startWorker))]);

    const tasks = Array.from({ length: total }, (_, index) => ({ ...origin, task: `task ${index}` }));
    const start = performance.now();
    const handle = await startBatch(new Client({ connection }), tasks, {
      taskQueue,
      heartbeatSeconds,
      attempts: 10,
    });
    const { results } = await Promise.race([crash, readBatch(handle)]);
    const seconds = (performance.now() - start) / 1000;
    return { seconds, kills, ...(await audit(pool, tasks, results)) };
  } finally {
    await Promise.all([...children].map((child) => child.kill("SIGKILL") && once(child, "exit")));
    await Promise.all([connection.close(), pool.end()]);
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** The workers fetch over loopback, so that they have no folder in common. */
async function serveRepository(folder, track) {
  const env = { PATH: process.env.PATH, HOME: folder };
  const cwd = join(folder, "shop");
  const git = (...args) => execFileSync("git", args, { cwd, env, encoding: "utf8", stdio: "pipe" }).trim();
  mkdirSync(cwd);
  writeFileSync(join(cwd, "README.md"), "A shop.\n");
  git("init");
  git("add", ".");
  git("-c", "user.name=Mino", "-c", "user.email=mino@localhost", "commit", "-m", "Start");
  const port = await freePort();
  const flags = ["--listen=127.0.0.1", `--port=${port}`, `--base-path=${folder}`, "--export-all", cwd];
  track(spawn(join(git("--exec-path"), "git-daemon"), flags, { env, stdio: "ignore" }));
  const repository = `git://127.0.0.1:${port}/shop`;
  await whenUp(() => git("ls-remote", repository));
  return { repository, commit: git("rev-parse", "HEAD") };
}

/** Compares the results with the tasks, and the model's bill with the logs. */
async function audit(pool, tasks, results) {
  const count = async (rows) =>
    Number((await pool.query(`SELECT count(*) FROM (${rows}) AS rows`)).rows[0].count);
  const records = (kind) => `FROM mino_logs WHERE line::json->>'kind' = '${kind}'`;
  const isRight = ({ task }, index) => {
    const { status, text, patch = "" } = results[index] ?? {};
    return (
      status === "completed" &&
      text === `Did ${task}` &&
      `${patch.match(/^\+.*/gm)}` === `+++ b/done.txt,+${task}`
    );
  };
  const responses = await count(`SELECT ${records("response")}`);
  return {
    moved: await count(`SELECT DISTINCT id ${records("turn_continue")}`),
    unknownCalls: await count(`SELECT ${records("tool_result")} AND line::json->>'status' = 'unknown'`),
    unfinishedRequests: (await count("SELECT FROM bill")) - responses,
    faults: {
      "tasks without exactly their one result":
        Math.max(tasks.length, results.length) - tasks.filter(isRight).length,
      "finished requests made again": await count("SELECT FROM bill WHERE responses_seen < responses_logged"),
      "tasks that began a second log": await count(
        "SELECT FROM bill GROUP BY task HAVING count(DISTINCT log) > 1",
      ),
      "calls that started twice": await count(
        `SELECT ${records("tool_start")} GROUP BY id, line::json->>'callId' HAVING count(*) > 1`,
      ),
      "logged requests that the results miscount": Math.abs(
        responses - results.reduce((sum, { requests }) => sum + requests, 0),
      ),
    },
  };
}
