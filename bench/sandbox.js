// What the sandbox adds to one command. Each figure is a whole turn of a scripted model that runs `true`.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { checkSandbox, createSession } from "../dist/index.js";
import { scriptedModel } from "../dist/testing.js";
import { goal, inTurns } from "./measure.js";

const check = await checkSandbox();
if (!check.available) throw new Error(check.reason);

const scratch = mkdtempSync(join(tmpdir(), "mino-bench-"));
const paths = (count, name) => Array.from({ length: count }, (_, n) => name(n));

function repository(files) {
  const cwd = mkdtempSync(join(scratch, "project-"));
  for (const file of files) {
    mkdirSync(dirname(join(cwd, file)), { recursive: true });
    writeFileSync(join(cwd, file), "text\n");
  }
  execFileSync("git", ["init", "--quiet"], { cwd });
  execFileSync("git", ["add", "."], { cwd });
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
  const cwd = repository([...small, ".env"]);
  const { bare, unconfined, sandboxed } = await inTurns(
    {
      bare: () => once(spawn("bash", ["-c", "true"]), "close"),
      unconfined: await turn(cwd, "off"),
      sandboxed: await turn(cwd, "required"),
    },
    { rounds: 51, warmUps: 5 },
  );
  const detail = `bare bash ${bare.toFixed(1)} ms, unconfined ${unconfined.toFixed(1)} ms, sandboxed ${sandboxed.toFixed(1)} ms`;
  goal("ms that the sandbox adds to bare bash, with 200 files and a .env", sandboxed - bare, 20, detail);

  const larger = await inTurns({
    "200 files": await turn(cwd, "required"),
    "100 protected files": await turn(repository(paths(100, (n) => `keys/${n}.pem`)), "required"),
    "20,000 files": await turn(
      repository([".env", ...paths(20_000, (n) => `src/${n % 1000}/${n}.js`)]),
      "required",
    ),
  });
  for (const [name, time] of Object.entries(larger)) {
    console.log(
      `       ${name}: ${time.toFixed(1)} ms, ${(time / larger["200 files"]).toFixed(1)} times the first`,
    );
  }
} finally {
  rmSync(scratch, { recursive: true });
}
