// Installs and builds whatever is missing or stale, so that `npm start` and `npm test` work in a fresh clone.
import { spawnSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function npm(...args) {
  // Standard output belongs to the command that follows.
  const { status } = spawnSync("npm", args, { stdio: ["ignore", 2, 2], shell: process.platform === "win32" });
  if (status !== 0) process.exit(status ?? 1);
}

if (modified("node_modules/.package-lock.json") < modified("package-lock.json")) {
  npm("ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund");
}

const sources = readdirSync("src", { recursive: true }).map((name) => join("src", name));
const changed = Math.max(...[...sources, "tsup.config.ts", "package.json"].map(modified));
const built = Math.min(...["dist/cli.js", "dist/action.js", "dist/index.d.ts"].map(modified));
if (built < changed) npm("run", "--silent", "prepare");
