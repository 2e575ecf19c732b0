// The built package in processes of its own, by way of examples/fleet.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { readBatch, startBatch } from "mino-sdk/temporal";
import { describe, expect, onTestFinished, test } from "vitest";
import { modelEnv } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";
import { git, project } from "../support/project.js";
import { call, deferred, forever } from "../support/session.js";
import { checkouts, hasTemporal, historyOf, remote, temporalServer, writing } from "./support.js";

describe.runIf(hasTemporal)("a fleet", () => {
  const server = temporalServer();

  function start(program, args, { env = {}, cwd = project() }) {
    const child = spawn(process.execPath, [resolve("examples/fleet", program), ...args], {
      cwd,
      env: { ...process.env, TEMPORAL_ADDRESS: server.address, ...env },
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

  test("gives each of 200 tasks exactly one result, in order, though a worker is killed midway", async () => {
    const keys = ["made-up-key-of-the-doomed", "made-up-key-of-the-survivor"];
    const keysSeen = new Set();
    const bothWork = deferred();
    let answers = 0;
    const model = await modelServer(async (request) => {
      const key = request.headers.authorization.replace("Bearer ", "");
      if (keysSeen.add(key).size === 2) bothWork.resolve();
      await bothWork.promise;
      const [{ text: task }, ...rest] = request.messages;
      // It dies with a file written and no answer given.
      if (rest.length > 0 && ++answers >= 100 && key === keys[0]) {
        doomed.child.kill("SIGKILL");
        return forever();
      }
      return writing("done.txt", `${task}\n`, `Did ${task}`)(request);
    });
    const [doomed, survivor] = keys.map((key) => startWorker(model, key));
    const projects = [remote(), remote(), remote()];
    const tasks = Array.from({ length: 200 }, (_, index) => ({
      ...projects[index % 3],
      task: `task ${index}`,
    }));

    const handle = await startBatch(server.client, tasks, { taskQueue: "mino", heartbeatSeconds: 10 });
    const { status, results } = await readBatch(handle);

    expect(results.map(({ text, patch }) => [text, patch?.match(/^\+(?!\+).*/gm)])).toEqual(
      tasks.map(({ task }) => [`Did ${task}`, [`+${task}`]]),
    );
    expect(status).toBe("completed");
    expect(await doomed.ended).toMatchObject({ signal: "SIGKILL" });
    const history = await historyOf(handle);
    expect(history.all("activityTaskScheduled")).toHaveLength(200);
    expect(history.all("activityTaskCompleted")).toHaveLength(200);
    expect(new Set(history.all("activityTaskCompleted").map(({ identity }) => identity)).size).toBe(2);
    expect(history.attempts).toContain(2);
    expect(history.text).toContain("Did task 199");
    for (const key of keys) expect(history.text).not.toContain(key);
    // The survivor has removed those of the dead worker too.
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
