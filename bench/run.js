// Runs the named benchmarks, or all, each in its own process: npm run bench -- compare cli
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const ALL = [
  "compare",
  "scale",
  "batch",
  "sandbox",
  "services",
  "read-file",
  "review",
  "review-cost",
  "first-command",
  "installs",
  "proof",
  "checkpoints",
  "cached-review",
  "cli",
  "size",
];
const names = process.argv.length > 2 ? process.argv.slice(2) : ALL;
// The fleet takes many minutes and needs servers, so it runs only when it is named.
const KNOWN = [...ALL, "fleet"];
if (!names.every((name) => KNOWN.includes(name))) {
  console.error(`The benchmarks are: ${KNOWN.join(", ")}.`);
  process.exit(2);
}

for (const name of names) {
  console.log(`\n${name}`);
  const script = fileURLToPath(new URL(`${name}.js`, import.meta.url));
  if (spawnSync(process.execPath, [script], { stdio: "inherit" }).status !== 0) process.exitCode = 1;
}
