// Ten logged tasks that each wait a second on the model, against one such wait.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { spawn } from "../dist/index.js";
import { scriptedModel } from "../dist/testing.js";
import { goal, inTurns } from "./measure.js";

const cwd = mkdtempSync(join(tmpdir(), "mino-bench-"));
process.on("exit", () => rmSync(cwd, { recursive: true }));
const wait = () => sleep(1000, "Done.");

async function batch() {
  const options = {
    cwd,
    home: join(cwd, "home"),
    model: scriptedModel(wait),
    limits: { concurrentSubagents: 10 },
  };
  const { status } = await spawn(Array(10).fill("Wait."), options);
  if (status !== "completed") throw new Error(`The batch is ${status}.`);
}

const times = await inTurns({ batch, wait }, { rounds: 3, warmUps: 0 });
goal("ten tasks of 1 s ÷ one wait of 1 s", times.batch / times.wait, 1.2);
