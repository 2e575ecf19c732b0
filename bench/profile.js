// Where the floor's and Mino's time goes in one scenario of compare.js: node bench/profile.js sessions
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startLauncher } from "./compare/launcher.js";
import { SCENARIOS } from "./compare/work.js";
import { median } from "./measure.js";

const ROUNDS = 9;
const scenarios = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SCENARIOS);
if (!scenarios.every((name) => name in SCENARIOS)) {
  console.error(`The scenarios are: ${Object.keys(SCENARIOS).join(", ")}.`);
  process.exit(2);
}

/** A sample counts for the first of these that fits its function and source file. */
const OWNERS = {
  "Waiting for the server": /^\(idle\)/,
  "Collecting garbage": /^\(garbage collector\)/,
  "Node: loading code": /node:internal\/(bootstrap|modules)\//,
  "Node: HTTP, streams, timers": /node:|^\(program\)/,
  zod: /node_modules\/zod\//,
  "Parsing events and JSON, and the floor's serialising":
    /eventsource-parser|src\/util\/json\.ts|contenders\/floor\.js/,
  "Mino: requests and responses": /src\/sdk\/models\//,
  "Mino: checking and running calls": /src\/sdk\/(tools|permissions)\/|agent\/(call|inspect|approval)\.ts/,
  "Mino: loop, state, events, aborts": /src\/|\/dist\//,
  "The benchmark's own code": /^/,
};

const sources = new Map();
/** The build marks where each source file begins in dist/. */
function sourceOf({ url, lineNumber }) {
  if (!url.includes("/dist/")) return url;
  if (!sources.has(url)) {
    let file = url;
    const lines = readFileSync(new URL(url), "utf8").split("\n");
    const fileAt = (line) => {
      file = /^\/\/ ((src|node_modules)\/.*)/.exec(line)?.[1] ?? file;
      return file;
    };
    sources.set(url, lines.map(fileAt));
  }
  return sources.get(url)[lineNumber];
}

/** Milliseconds by owner. A native function counts for its caller. */
function timesOf({ nodes, samples, timeDeltas }) {
  const places = new Map();
  for (const { id, callFrame, children = [] } of nodes) {
    if (callFrame.url || callFrame.functionName.startsWith("("))
      places.set(id, `${callFrame.functionName} ${sourceOf(callFrame)}`);
    for (const child of children) places.set(child, places.get(id));
  }
  const times = Object.fromEntries(Object.keys(OWNERS).map((owner) => [owner, 0]));
  for (const [index, id] of samples.entries()) {
    const owner = Object.keys(OWNERS).find((name) => OWNERS[name].test(places.get(id)));
    times[owner] += (timeDeltas[index + 1] ?? 0) / 1000;
  }
  return times;
}

const launcher = await startLauncher();

function profile(name, scenario) {
  launcher.run(name, scenario, ["--cpu-prof", "--cpu-prof-name=profile"]);
  return timesOf(JSON.parse(readFileSync(join(launcher.cwd, "profile"), "utf8")));
}

const runs = scenarios.map((scenario) =>
  Array.from({ length: ROUNDS }, () => ["floor", "mino"].map((name) => profile(name, scenario))),
);
launcher.stop();

const row = (title, cells) => console.log(`| ${[title, ...cells].join(" | ")} |`);
const cell = (rounds, owner) =>
  [0, 1].map((who) => median(rounds.map((pair) => pair[who][owner])).toFixed(0)).join(" → ");
row("ms, the floor → Mino", scenarios);
row("---", Array(scenarios.length).fill("---:"));
for (const owner of Object.keys(OWNERS))
  row(
    owner,
    runs.map((rounds) => cell(rounds, owner)),
  );
