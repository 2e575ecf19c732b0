import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scriptedModel } from "mino-sdk/testing";
import { describe, expect, test } from "vitest";
import { checkouts, hasTemporal, remote, temporalFleet, writing } from "./support.js";

describe.runIf(hasTemporal)("a task", () => {
  const fleet = temporalFleet();

  test("returns a patch that applies to its commit, and leaves no checkout", async () => {
    const project = remote();
    const { run } = await fleet.worker({
      model: scriptedModel(writing("b.txt", "two\n")),
      mode: "accept-edits",
    });

    const { status, results } = await run([{ ...project, task: "Add b.txt" }]);

    expect(status).toBe("completed");
    execFileSync("git", ["apply"], { cwd: project.repository, input: results[0].patch });
    expect(readFileSync(join(project.repository, "b.txt"), "utf8")).toBe("two\n");
    expect(checkouts()).toEqual([]);
  });
});
