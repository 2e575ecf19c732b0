import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { stringify } from "yaml";
import { mino } from "../support/cli.js";
import { project } from "../support/project.js";

export const SHIPPED = fileURLToPath(new URL("../../evals", import.meta.url));

export const GREETING = {
  prompt: "Greet.",
  model: [{ text: "Hello" }],
  graders: [{ final_text_contains: "Hello" }],
};

/** A project whose `evals` folder has these cases, each given as a value, as text or as bytes. */
export function withCases(cases, files = {}) {
  const entries = Object.entries(cases).map(([name, content]) => [
    `evals/${name}.yaml`,
    content.constructor === Object ? stringify(content) : content,
  ]);
  return project({ ...Object.fromEntries(entries), ...files });
}

/** Runs `mino eval` there. `failures` holds those of each case's first run. */
export async function evaluate(cwd, args = [], env = {}) {
  const result = await mino(["eval", "--out", "out", ...args], { cwd, env });
  const report = readReport(cwd);
  const failures = Object.fromEntries(
    (report?.cases ?? []).map(({ name, runs }) => [name, runs[0]?.failures]),
  );
  return { ...result, report, failures };
}

export function readReport(cwd) {
  const path = join(cwd, "out/report.json");
  return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined;
}
