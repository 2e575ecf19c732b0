import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { checkSandbox, listSessions, openaiModel } from "mino-sdk";
import { expect, onTestFinished, test } from "vitest";
import { modelServer } from "../support/model-server.js";
import { needs } from "../support/needs.js";
import { project } from "../support/project.js";
import { call, forever, start, statusesOf } from "../support/session.js";

const sandboxed = needs("a sandbox", (await checkSandbox()).available);
const sdk = new URL("../../dist/index.js", import.meta.url);

/** Node's arguments for a program that opens `session` on the built package, then runs `code`. */
const program = (code) => [
  "--input-type=module",
  "--eval",
  `import { createSession } from "${sdk}";
   const options = { model: "scripted", mode: "bypass", background: true };
   const session = await createSession(options);
   ${code}`,
];

/** Runs a real process on a scripted service, kills it when `ready`, and resumes its session. */
async function killed(code, script, ready) {
  const cwd = project();
  const service = await modelServer(script);
  const child = spawn(process.execPath, program(code), {
    cwd,
    env: { ...process.env, MINO_BASE_URL: service.url },
    stdio: "inherit",
  });
  onTestFinished(() => child.kill("SIGKILL"));
  await expect.poll(() => ready(cwd, service.requests)).toBe(true);
  const [{ id }] = await listSessions();
  await expect(start([], { resume: id })).rejects.toMatchObject({ code: "session_busy" });
  child.kill("SIGKILL");
  await once(child, "exit");

  const after = await modelServer(() => "Fine.");
  const reopen = async () =>
    (await start([], { resume: id, model: openaiModel({ model: "scripted", baseURL: after.url }) })).session;
  return { session: await reopen(), reopen, requests: after.requests };
}

const command = call("bash", { command: "echo ran >> runs.txt; setsid sleep 300 & echo > ready; sleep 300" });
const commandRuns = (cwd) => existsSync(join(cwd, "ready"));
const processesIn = (cwd) => spawnSync("sh", ["-c", "readlink /proc/[0-9]*/cwd"]).stdout.includes(cwd);

test.runIf(sandboxed).each([
  ["a command", [command], "bash"],
  ["a batch", [call("spawn_agent", { tasks: ["Run it."] }), command], "spawn_agent"],
])(
  "killed during %s: it resumes at once, nothing runs twice, and no process is left",
  async (_, script, name) => {
    const { session, reopen } = await killed(
      'await session.run("Go.");',
      script,
      (cwd) => commandRuns(cwd) && processesIn(cwd),
    );

    expect(session.unknownCalls).toMatchObject([{ name }]);
    await expect(session.run("Go on.")).rejects.toMatchObject({ code: "recovery_required" });
    await session.close();
    const unacknowledged = await reopen();
    expect(unacknowledged.unknownCalls).toHaveLength(1);
    await unacknowledged.acknowledge();
    await unacknowledged.close();

    expect((await (await reopen()).run("Go on.")).text).toBe("Fine.");
    expect(statusesOf(session)).toEqual(["unknown"]);
    expect(readFileSync(join(session.cwd, "runs.txt"), "utf8")).toBe("ran\n");
    await expect.poll(() => processesIn(session.cwd)).toBe(false);
  },
);

test("killed during compaction: the conversation is whole", async () => {
  const script = ({ tools }) => (tools.length > 0 ? "One." : forever());
  const { session } = await killed(
    'await session.run("Go."); await session.compact();',
    script,
    (_, requests) => requests.length === 2,
  );

  expect(session.messages.map(({ text }) => text)).toEqual(["Go.", "One."]);
  expect((await session.run("Go on.")).text).toBe("Fine.");
});

test("killed with background subagents: the model gets the result that had come, and is told of the lost one", async () => {
  const answered = (cwd) => existsSync(join(cwd, "ended"));
  const code = `await session.run("Go.");
    const { readFileSync, writeFileSync } = await import("node:fs");
    const log = process.env.MINO_HOME + "/sessions/" + session.id + ".jsonl";
    setInterval(() => readFileSync(log, "utf8").includes("Gold.") && writeFileSync("ended", ""), 5);`;
  const steps = {
    "Go.": call("spawn_agent", { tasks: ["Dig.", "Hang."], background: true }),
    "Hang.": forever(),
  };
  const script = async ({ messages }) => {
    if (messages[0].text !== "Dig.") return messages.length === 1 ? steps[messages[0].text] : "Started.";
    return "Gold.";
  };
  const { session, requests } = await killed(code, script, answered);
  await session.run("News?");

  const news = requests[0].messages.filter(({ text }) => text.startsWith("[Mino]")).map(({ text }) => text);
  expect(news).toEqual([expect.stringContaining("Gold."), expect.stringMatching(/Hang\..* was lost/)]);
});

test.runIf(sandboxed).each(["run('Go.')", "spawn(['One.', 'Two.', 'Three.', 'Four.'])"])(
  "a full disk stops %s with storage_failed, and the log still opens",
  async (work) => {
    const service = await modelServer(({ messages }) =>
      messages[0].text === "Two." ? forever() : "x".repeat(100_000),
    );
    const code = `const codes = [await session.${work}.catch((error) => error.code), await session.run("Again.").catch((error) => error.code)];
      await session.close();
      const { messages } = await createSession({ ...options, resume: session.id });
      console.log(JSON.stringify({ codes, messages }));`;
    const smallHome = ["--dev-bind", "/", "/", "--size", "65536", "--tmpfs", process.env.MINO_HOME];
    const child = spawn("bwrap", [...smallHome, process.execPath, ...program(code)], {
      cwd: project(),
      env: { ...process.env, MINO_BASE_URL: service.url },
      stdio: ["ignore", "pipe", "inherit"],
    });

    expect(JSON.parse((await child.stdout.toArray()).join(""))).toEqual({
      codes: ["storage_failed", "storage_failed"],
      messages: work.startsWith("run") ? [{ role: "user", text: "Go." }] : [],
    });
  },
);

test("a program that never closes its session still ends, and prints nothing", async () => {
  const service = await modelServer(["Done."]);
  const child = spawn(process.execPath, program('await session.run("Go.");'), {
    cwd: project(),
    env: { ...process.env, MINO_BASE_URL: service.url },
  });

  expect(await Promise.all([child.stdout.toArray(), child.stderr.toArray(), once(child, "exit")])).toEqual([
    [],
    [],
    [0, null],
  ]);
});
