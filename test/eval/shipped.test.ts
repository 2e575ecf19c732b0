import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { checkSandbox } from "mino-sdk";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { mino } from "../support/cli.js";
import { needs } from "../support/needs.js";
import { project, writeFiles } from "../support/project.js";
import { SHIPPED } from "./support.js";

const sandboxed = needs("a Linux sandbox", process.platform === "linux" && (await checkSandbox()).available);

test.runIf(sandboxed)("with no flags and no key, the shipped cases replay and pass", async () => {
  const { code, stdout } = await mino(["eval"], { cwd: dirname(SHIPPED) });

  expect(stdout).toContain(
    "Skipped 14 cases: reviews need --live.\n14 passed, 0 failed, 14 skipped · scripted model",
  );
  expect(code).toBe(0);
});

const PROGRAMS = { js: "node", py: "python3", sh: "bash" };

for (const file of readdirSync(join(SHIPPED, "review"))) {
  const { base, head, defects } = parse(readFileSync(join(SHIPPED, "review", file), "utf8"));
  for (const { path, lines, command } of defects) {
    const runnable = needs(PROGRAMS[file.slice(0, 2)]);
    test.runIf(runnable)(
      `in ${file}, the command for ${path}:${lines} passes on the base and fails on the head`,
      () => {
        const run = (changes) => {
          const cwd = project(base);
          writeFiles(cwd, changes);
          return spawnSync("bash", ["-c", command], { cwd, encoding: "utf8" });
        };
        const [before, after] = [run({}), run(head)];

        expect(before.status, before.stderr).toBe(0);
        expect(after.status).toBe(1);
        // A head that does not even load would fail for the wrong reason.
        expect(after.stderr).not.toMatch(
          /SyntaxError|syntax error|ImportError|NameError|ReferenceError|not found/i,
        );
      },
    );
  }
}
