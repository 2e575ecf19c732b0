// The built package in processes of its own, by way of bench/fleet and examples/fleet.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { readBatch, startBatch } from "mino-sdk/temporal";
import { describe, expect, onTestFinished, test } from "vitest";
import { runFleet } from "../../bench/fleet/run.js";
import { modelEnv } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";
import { hasPostgres, postgresServer } from "../support/postgres.js";
import { git, project } from "../support/project.js";
import { call, deferred, forever } from "../support/session.js";
import { checkouts, hasTemporal, historyOf, remote, temporalServer, writing } from "./support.js";

describe.runIf(hasTemporal)("a fleet", () => {
  const server = temporalServer();

  function start(program, args, { env = {}, cwd = project() }) {
    const child = spawn(process.execPath, [resolve("examples/fleet", program), ...args], {
      cwd,
      env: { ...process.env, TEMPORAL_ADDRESS: server.address, DATABASE_URL: "", ...env },
      stdio: ["ignore", "pipe", "pipe"],
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]).then(
      ([stdout, stderr, [code, signal]]) => ({ stdout, stderr, code, signal }),
    );
    return { child, ended };
  }

  const startWorker = (model, key = "made-up-key") =>
    start("worker.js", [`${tmpdir()}/*`], { env: { ...modelEnv(model), MINO_API_KEY: key } });

  describe.runIf(hasPostgres)("with PostgreSQL", () => {
    const postgres = postgresServer();

    test("gives each task one result and repeats no finished request, though a worker is killed", async () => {
      const { url: databaseUrl } = await postgres.database();

      const run = await runFleet({
        ...server,
        databaseUrl,
        tasks: 40,
        requestsPerKill: 6,
        heartbeatSeconds: 4,
      });

      expect(Object.entries(run.faults).filter(([, count]) => count !== 0)).toEqual([]);
      expect(run.kills).toBeGreaterThan(0);
      expect(run.moved).toBeGreaterThan(0);
    });
  });

  test("a worker with no store starts a killed one's task anew, and removes its checkout", async () => {
    const key = "made-up-key-of-the-doomed";
    const model = await modelServer((request) => {
      if (request.messages.length === 1 || doomed.child.killed) return writing("b.txt", "two\n")(request);
      doomed.child.kill("SIGKILL");
      return forever();
    });
    const doomed = startWorker(model, key);
    const options = { taskQueue: "mino", heartbeatSeconds: 3 };
    const handle = await startBatch(server.client, [{ ...remote(), task: "Go" }], options);
    await doomed.ended;

    const survivor = startWorker(model);

    expect((await readBatch(handle)).results).toMatchObject([
      { text: "Done.", patch: expect.stringContaining("+two") },
    ]);
    const history = await historyOf(handle);
    expect(history.attempts).toEqual([2]);
    expect(history.text).not.toContain(key);
    expect(checkouts()).toEqual([]);
    survivor.child.kill("SIGTERM");
    expect(await survivor.ended).toMatchObject({ code: 0 });
  });

  test("the example saves a patch for each repository of a list from Windows, and names a failure", async () => {
    const submit = call("submit_result", { summary: "Added b.txt." });
    startWorker(await modelServer(writing("b.txt", "two\n", submit)));
    const { repository, commit } = remote();
    const list = `\uFEFF${repository} ${commit.toUpperCase()}\r\n\r\n/elsewhere/shop.git\t${commit} \r\n`;
    const cwd = project({ "list.txt": list });

    const { code, stdout, stderr } = await start("migrate.js", ["list.txt", "Add b.txt"], { cwd }).ended;

    const name = `1-${basename(repository)}`;
    expect(stdout, stderr).toContain(
      `${name}: completed. Added b.txt.\n2-shop: failed. This worker may not fetch`,
    );
    expect(code).toBe(1);
    const folder = join(cwd, /The patches are in (.*)\./.exec(stdout)[1]);
    expect(readdirSync(folder)).toEqual([`${name}.patch`]);
    git(repository, "apply", join(folder, `${name}.patch`));
    expect(readFileSync(join(repository, "b.txt"), "utf8")).toBe("two\n");

    const [program, ...args] = /To watch it: (.*)/.exec(stdout)[1].split(" ");
    const watching = spawn(program, [...args, "--address", server.address]);
    expect(await text(watching.stdout)).toContain('"completed":1,"failed":1');
  });

  test("Ctrl-C in the example cancels the batch", async () => {
    const asked = deferred();
    startWorker(await modelServer(() => asked.resolve() ?? forever()));
    const { repository, commit } = remote();
    const cwd = project({ "list.txt": `${repository} ${commit}\n` });
    const { child, ended } = start("migrate.js", ["list.txt", "Wait"], { cwd });

    await asked.promise;
    child.kill("SIGINT");

    expect(await ended).toMatchObject({ code: 1, stdout: expect.stringContaining(": cancelled. ") });
    expect(checkouts()).toEqual([]);
  });
});
