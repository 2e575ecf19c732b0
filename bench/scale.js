// Ten times the work, logged, with 256 descriptors and a heap of 200 MB. The model answers at once.
import { spawnSync } from "node:child_process";
import { getEventListeners } from "node:events";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { createSession, spawn, tool } from "../dist/index.js";
import { goal, inTurns } from "./measure.js";

if (!globalThis.gc) {
  const node = [process.execPath, "--expose-gc", "--max-old-space-size=200", import.meta.filename];
  process.exit(
    spawnSync("sh", ["-c", 'ulimit -n 256 && exec "$@"', "sh", ...node], { stdio: "inherit" }).status ?? 1,
  );
}

const cwd = mkdtempSync(join(tmpdir(), "mino-bench-"));
process.on("exit", () => rmSync(cwd, { recursive: true }));

/** Not `scriptedModel`, which keeps every request. A request without tools asks for a summary. */
function options(steps = 0) {
  let made = 0;
  const respond = async ({ tools }) =>
    tools.length > 0 && made < steps
      ? { text: "", calls: [{ id: `call_${++made}`, name: "lookup", arguments: "{}" }] }
      : { text: "Done.", calls: [] };
  const execute = () => "text ".repeat(40);
  return {
    cwd,
    home: join(cwd, "home"),
    model: { name: "scripted", contextWindow: 128_000, respond },
    tools: [tool({ name: "lookup", description: "", input: z.object({}), readOnly: true, execute })],
    limits: { requests: Infinity, toolCalls: Infinity, concurrentSubagents: 10 },
  };
}

async function batch(tasks) {
  const { status } = await spawn(Array(tasks).fill("Look."), options());
  if (status !== "completed") throw new Error(`The batch is ${status}.`);
}

const saved = new Map();

async function turn(steps) {
  const session = await createSession(options(steps));
  const { toolCalls } = await session.run("Look.");
  await session.close();
  if (toolCalls !== steps) throw new Error(`The turn made ${toolCalls} calls.`);
  saved.set(steps, { id: session.id, length: session.messages.length });
}

async function resume(steps) {
  const { id, length } = saved.get(steps);
  const session = await createSession({ ...options(), resume: id });
  await session.close();
  if (session.messages.length !== length) throw new Error("The resumed conversation differs.");
}

for (const [name, work] of [
  ["tasks in one spawn", batch],
  ["steps in one turn", turn],
  ["steps resumed", resume],
]) {
  const { few, many } = await inTurns({ few: () => work(500), many: () => work(5000) }, { rounds: 5 });
  goal(`5,000 ÷ 500 ${name}`, many / few, 12, `${many.toFixed(0)} ms and ${few.toFixed(0)} ms`);
}

const { signal } = new AbortController();

async function heldAfter(sessions) {
  for (let opened = 0; opened < sessions; opened++) {
    const session = await createSession(options(1));
    await session.run("Look.", { signal });
    await session.close();
  }
  globalThis.gc();
  const listeners = process.eventNames().reduce((sum, name) => sum + process.listenerCount(name), 0);
  return {
    heap: process.memoryUsage().heapUsed,
    descriptors: readdirSync("/dev/fd").length,
    listeners: listeners + getEventListeners(signal, "abort").length,
  };
}

const [before, after] = [await heldAfter(2000), await heldAfter(2000)];
goal("bytes of heap kept for each of 2,000 closed sessions", (after.heap - before.heap) / 2000, 200);
goal("descriptors kept", after.descriptors - before.descriptors, 0);
goal("listeners kept", after.listeners - before.listeners, 0);
