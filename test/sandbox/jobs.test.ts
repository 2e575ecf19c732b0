import { once } from "node:events";
import { readFileSync, readlinkSync, renameSync } from "node:fs";
import { createServer } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { git, project, repository, writeFiles } from "../support/project.js";
import { call, resultsOf, start } from "../support/session.js";
import { appears, hasSandbox, processesWith, SECRET, startHost, uniqueSeconds } from "./support.js";

const bash = (command) => call("bash", { command });
const job = (command, timeout_seconds = 0.01) => call("bash", { command, background: true, timeout_seconds });
const server = (port) =>
  job(
    `node -e 'http.createServer((q, s) => { console.log("got", q.url); s.end("page") }).listen(${port}, "127.0.0.1")'`,
    20,
  );
const get = (port) =>
  bash(`exec 7<>/dev/tcp/127.0.0.1/${port}; printf 'GET /a HTTP/1.0\\r\\n\\r\\n' >&7; cat <&7`);

async function run(steps, options = {}) {
  const started = await start([...steps, "Done."], { mode: "bypass", ...options });
  await started.session.run("Go.");
  return { ...started, results: resultsOf(started.session) };
}

describe.runIf(hasSandbox)("a command in the background", () => {
  test("is reached by later commands, and is read and stopped with no question", async () => {
    const asked = [];
    const approve = ({ input }) => asked.push(input.background) > 0;
    const steps = [server(3000), get(3000), bash("jobs"), bash("kill %1"), get(3000), bash("kill %7")];

    const { results } = await run(steps, { mode: "manual", approve });

    expect(results.map(({ text }) => text)).toEqual([
      expect.stringMatching(/^Job 1 is running: node.*\n.*localhost:3000\.\n.*kill %1/),
      expect.stringMatching(/page\nExit code: 0$/),
      expect.stringContaining("\n  got /a\n"),
      expect.stringMatching(/^Job 1 has ended/),
      expect.stringContaining("Connection refused"),
      "There is no job 7. Running: none.",
    ]);
    expect(asked).toEqual([true, undefined, undefined]);
  });

  test("has its port opened on loopback only when the user asks, and only while it runs", async () => {
    const own = createServer().listen(0, "127.0.0.1");
    onTestFinished(() => void own.close());
    await once(own, "listening");
    const { port: taken } = own.address();
    const { session } = await run([server(taken)]);
    const page = (port) =>
      fetch(`http://127.0.0.1:${port}`).then(
        (response) => response.text(),
        () => "closed",
      );

    await expect(session.jobs.openPort(61080)).rejects.toThrow(`Ports: ${taken}.`);
    const port = await session.jobs.openPort(taken);

    expect(port).not.toBe(taken);
    expect(await page(port)).toBe("page");
    await session.jobs.stop(1);
    const again = createServer();
    onTestFinished(() => void again.close());
    await expect.poll(() => once(again.listen(port, "127.0.0.1"), "listening")).toEqual([]);
  });

  test("that ends at once is a failure, and one that ends later is told of once", async () => {
    const late = job("until [ -e go ]; do sleep 0.01; done; echo bye; exit 4");
    const steps = [job("echo no; exit 3", 20), late, "Started.", bash("true"), bash("true")];
    const { session } = await run(steps);
    writeFiles(session.cwd, { go: "" });
    await expect.poll(() => session.jobs.list()[1].exitCode).toBe(4);

    await session.run("On.");

    expect(resultsOf(session)).toMatchObject([
      { status: "failed", text: expect.stringMatching(/\n {2}no\nExit code: 3$/) },
      { status: "completed" },
      { text: expect.stringMatching(/^Job 2 has ended with exit code 4.*\n {2}bye\nExit code: 0$/) },
      { text: "Exit code: 0" },
    ]);
  });

  test("keeps only the end of a flood, without secrets", async () => {
    const flood = job("seq 500000; echo $API_TOKEN; echo end; sleep 60");
    const { session } = await run([flood], { sandbox: { env: { API_TOKEN: SECRET } } });
    const output = () => session.jobs.list()[0].output();

    await expect.poll(output).toMatch(/500000\n.+\nend\n$/);
    expect(output().length).toBeLessThan(5002);
    expect(output()).not.toContain(SECRET);
  });

  test.each([
    ["appears", {}],
    ["is replaced", { ".env": "old" }],
  ])("is stopped before the next command once a protected file %s", async (_, files) => {
    const { session } = await run([job("sleep 60")], { cwd: project(files) });
    await session.exec("true");
    expect(session.jobs.list()[0].exitCode).toBeUndefined();
    writeFiles(session.cwd, { next: SECRET });
    renameSync(`${session.cwd}/next`, `${session.cwd}/.env`);

    await session.exec("true");

    expect(session.jobs.list()[0].exitCode).toBe(137);
    expect(session.jobs.list()[0].output()).toMatch(/\.env is newer than it/);
  });

  test("is stopped, and its output withheld, as soon as a protected file appears", async () => {
    const reader = job("touch begun; until cat app/.env; do sleep 0.01; done; sleep 60");
    const { session } = await run([reader], { cwd: project({ "app/a": "" }) });
    await appears(session.cwd, "begun");
    writeFiles(session.cwd, { "app/.env": SECRET });
    await expect.poll(() => session.jobs.list()[0].exitCode).toBe(137);
    expect(session.jobs.list()[0].output()).not.toContain(SECRET);
  });

  test("has its output withheld although it ended before it could be stopped", async () => {
    // No watch covers a folder that is newer than the job.
    const reader = job("mkdir app; touch begun; until cat app/.env; do sleep 0.01; done", 20);
    const cwd = project();
    const running = run([reader], { cwd });
    await appears(cwd, "begun");
    writeFiles(cwd, { "app/.env": SECRET });
    const { session } = await running;
    expect(session.jobs.list()[0].output()).toMatch(/\.env is newer than it/);
  });

  test("has git, but never sees a token that the user's git stores later", async () => {
    const look = `grep -rs ${SECRET} .git; git log --format=%s; git status -s --untracked=no`;
    const reader = job(`touch begun; until [ -e go ]; do sleep 0.01; done; (${look}) > seen; touch done`);
    const { session } = await run([reader], { cwd: repository({ a: "" }) });
    await appears(session.cwd, "begun");
    git(session.cwd, "remote", "add", "origin", `https://x:${SECRET}@example.invalid/a.git`);
    writeFiles(session.cwd, { ".git/FETCH_HEAD": SECRET, go: "" });
    await appears(session.cwd, "done");
    expect(readFileSync(`${session.cwd}/seen`, "utf8")).toBe("Start\n");
  });

  test("goes on through an undo, which leaves what it wrote between turns", async () => {
    const writer = job("until [ -e go ]; do sleep 0.01; done; touch built; sleep 60");
    const steps = [writer, "Started.", bash("touch edited")];
    const { session } = await run(steps, { cwd: repository({ a: "" }), checkpoints: true });
    writeFiles(session.cwd, { go: "" });
    await appears(session.cwd, "built");
    await session.run("Edit.");

    expect(await session.undo()).toMatchObject({ restored: ["edited"], kept: [] });
    expect(session.jobs.list()[0].exitCode).toBeUndefined();
  });

  test("leaves the host's network to later commands, where that is open", async () => {
    const { session } = await run([job("sleep 60")], { sandbox: { network: true } });
    const { output } = await session.exec("readlink /proc/self/ns/net");
    expect(output.trim()).toBe(readlinkSync("/proc/self/ns/net"));
  });

  test("ends with its task, and is refused in a private copy", async () => {
    const marker = uniqueSeconds();
    const steps = [job(`sleep ${marker}`), "Done.", job("sleep 60"), "Done."];
    const { session, eventsOf, model } = await start(steps, { cwd: repository({ a: "" }), mode: "bypass" });

    await session.spawn([{ task: "Go." }]);
    await session.spawn([{ task: "Go.", isolated: true }]);

    expect(eventsOf("tool_result").map(({ status }) => status)).toEqual(["completed", "denied"]);
    const offers = (request) => JSON.stringify(request.tools).match(/"background"|git can add/g);
    expect([model.requests[0], model.requests[2]].map(offers)).toEqual([
      ["git can add", '"background"'],
      null,
    ]);
    await expect.poll(() => processesWith(marker)).toEqual([]);
  });

  describe.each(["required", "off"])("with the sandbox %s", (sandbox) => {
    test.each(["close", "clear"])("ends at %s()", async (method) => {
      const marker = uniqueSeconds();
      const { session } = await run([job(`touch begun; sleep ${marker}`)], { sandbox });
      await appears(session.cwd, "begun");
      expect(processesWith(marker)).not.toEqual([]);
      await session[method]();
      await expect.poll(() => processesWith(marker)).toEqual([]);
    });

    test("ends at a SIGKILL of Mino", async () => {
      const [cwd, marker] = [project(), uniqueSeconds()];
      const input = { command: `touch begun; sleep ${marker}`, background: true, timeout_seconds: 20 };
      const host = startHost({ cwd, sandbox, tool: "bash", input });
      await appears(cwd, "begun");
      host.kill("SIGKILL");
      await expect.poll(() => processesWith(marker)).toEqual([]);
    });
  });
});
