import { spawnSync } from "node:child_process";

/** For `test.runIf`: what is missing skips loudly for a user, and fails in CI. */
export function needs(what: string, present = hasProgram(what)) {
  if (present) return true;
  if (process.env.CI) throw new Error(`These tests need ${what}, and CI must install it.`);
  process.stderr.write(`SKIPPED: some tests need ${what}, which this machine lacks.\n`);
  return false;
}

function hasProgram(name: string) {
  return spawnSync("sh", ["-c", 'command -v "$0"', name]).status === 0;
}
