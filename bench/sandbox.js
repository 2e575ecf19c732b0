// What the sandbox adds to one command. Each figure is a whole turn of a scripted model that runs `true`.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { lstatSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { checkSandbox, createSession } from "../dist/index.js";
import { scriptedModel } from "../dist/testing.js";
import { goal, inTurns, milliseconds } from "./measure.js";

const check = await checkSandbox();
if (!check.available) throw new Error(check.reason);

const scratch = mkdtempSync(join(tmpdir(), "mino-bench-"));
const paths = (count, name) => Array.from({ length: count }, (_, n) => name(n));

const bareBash = () => once(spawn("bash", ["-c", "true"]), "close");

/** Commits these files, and adds an untracked `.env`. */
function repository(files) {
  const cwd = mkdtempSync(join(scratch, "project-"));
  for (const file of files) {
    mkdirSync(dirname(join(cwd, file)), { recursive: true });
    writeFileSync(join(cwd, file), "text\n");
  }
  const identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"];
  for (const args of [
    ["init", "--quiet"],
    ["add", "."],
    ["commit", "--quiet", "--message", "Start"],
  ])
    execFileSync("git", [...identity, ...args], { cwd });
  writeFileSync(join(cwd, ".env"), "text\n");
  return cwd;
}

async function turn(cwd, sandbox) {
  const model = scriptedModel(({ messages }) => {
    const last = messages.at(-1);
    if (last.role !== "tool") return { calls: [{ tool: "bash", input: { command: "true" } }] };
    return last.status === "completed" ? "Done." : new Error(last.text);
  });
  const session = await createSession({ cwd, model, sandbox, mode: "bypass", persist: false });
  return () => session.run("Go.");
}

try {
  const small = paths(200, (n) => `src/${n % 20}/${n}.js`);
  const cwd = repository([...small, ".npmrc"]);
  const { bare, unconfined, sandboxed } = await inTurns(
    {
      bare: bareBash,
      unconfined: await turn(cwd, "off"),
      sandboxed: await turn(cwd, "required"),
    },
    { rounds: 51, warmUps: 5 },
  );
  const detail = `bare bash ${bare.toFixed(1)} ms, unconfined ${unconfined.toFixed(1)} ms, sandboxed ${sandboxed.toFixed(1)} ms`;
  goal(
    "ms that the sandbox adds to bare bash, with 200 files, an .npmrc and a .env",
    sandboxed - bare,
    20,
    detail,
  );

  for (const count of [2000, 10_000]) {
    const source = (n) => `packages/${n % 20}/src/${n % 500}/${n % count}/${n}.js`;
    const large = repository([".npmrc", ...paths(100_000, source)]);
    // The sandbox remembers only the folders that have been still for two seconds.
    execFileSync("sync");
    await sleep(2000);
    const folders = [...new Set(paths(count, (n) => join(large, dirname(source(n)))))];
    const inLarge = await turn(large, "required");
    const first = await milliseconds(inLarge);
    const later = await inTurns(
      { bare: bareBash, sandboxed: inLarge, stat: () => folders.forEach((path) => void lstatSync(path)) },
      { rounds: 21, warmUps: 3 },
    );
    goal(
      `ms that it adds after the first command, with 100,000 files in ${count} folders`,
      later.sandboxed - later.bare,
      60,
      `one stat of each folder takes ${later.stat.toFixed(0)} ms, and the first command ${first.toFixed(0)} ms`,
    );
  }

  const { few, many } = await inTurns({
    few: await turn(cwd, "required"),
    many: await turn(repository(paths(100, (n) => `keys/${n}.pem`)), "required"),
  });
  console.log(`       100 protected files: ${many.toFixed(1)} ms, ${(many / few).toFixed(1)} times two`);
} finally {
  rmSync(scratch, { recursive: true });
}
