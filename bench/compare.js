// Mino beside the floor, a bare loop and two SDKs: whole processes, in turn, against one scripted server.
import { execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { SCENARIOS } from "./compare/work.js";
import { goal, median } from "./measure.js";

const ROUNDS = Number(process.env.ROUNDS ?? 7);
const CONTENDERS = {
  floor: "`node:http` alone (the floor)",
  mino: "Mino",
  "mino-logged": "Mino with its log",
  bare: "Bare loop on `openai`",
  vercel: "Vercel AI SDK",
  agents: "OpenAI Agents",
};
const COLUMNS = [
  { title: "Start, ms", scenario: "start", of: ({ whole }) => whole, most: 1.15 },
  { title: "Step, ms", scenario: "steps", of: ({ work }) => work / SCENARIOS.steps.steps, most: 0.5 },
  { title: "50,000 deltas, ms", scenario: "deltas", of: ({ work }) => work, most: 0.35 },
  { title: "200 sessions, ms", scenario: "sessions", of: ({ whole }) => whole, most: 0.85 },
  { title: "Their memory, MiB", scenario: "sessions", of: ({ memory }) => memory, most: 0.85 },
];

const here = (path) => join(import.meta.dirname, path);
if (!existsSync(here("node_modules")))
  execFileSync("npm", ["ci", "--ignore-scripts"], { cwd: here("."), stdio: "inherit" });

const cwd = mkdtempSync(join(tmpdir(), "mino-bench-"));
process.on("exit", () => rmSync(cwd, { recursive: true }));
const server = fork(here("compare/server.js"));
const [port] = await once(server, "message");

function run(name, scenario) {
  const start = performance.now();
  const output = execFileSync(process.execPath, [here("compare/contestant.js"), name, scenario, port], {
    cwd,
    env: { HOME: cwd },
  });
  return { name, scenario, whole: performance.now() - start, ...JSON.parse(output) };
}

const names = Object.keys(CONTENDERS);
for (const name of names) run(name, "start");
const runs = Array.from({ length: ROUNDS }, () => Object.keys(SCENARIOS))
  .flat()
  .flatMap((scenario) => names.map((name) => run(name, scenario)));
server.disconnect();

const figure = (name, { scenario, of }) =>
  median(runs.filter((run) => run.name === name && run.scenario === scenario).map(of));
const ratio = (other, column) => figure("mino", column) / figure(other, column);
const row = (title, cell) => console.log(`| ${[title, ...COLUMNS.map(cell)].join(" | ")} |`);
const rounded = (value) => value.toFixed(value < 10 ? 2 : 0);

row(`Node ${process.versions.node}`, ({ title }) => title);
row("---", () => "---:");
for (const name of names) row(CONTENDERS[name], (column) => rounded(figure(name, column)));
row("Mino ÷ the bare loop", (column) => rounded(ratio("bare", column)));
row("Mino ÷ the floor", (column) => rounded(ratio("floor", column)));

for (const column of COLUMNS) {
  const [what] = column.title.split(", ");
  goal(`${what} ÷ the bare loop's`, ratio("bare", column), column.most);
  goal(`${what} ÷ the better peer's`, Math.max(ratio("vercel", column), ratio("agents", column)), 1);
}
goal("ms that the log adds to a step", figure("mino-logged", COLUMNS[1]) - figure("mino", COLUMNS[1]), 1);
