import { describe, expect, test } from "vitest";
import { hasSandbox } from "../sandbox/support.js";
import { git } from "../support/project.js";
import { call } from "../support/session.js";
import { byTask, runExample, shop } from "./support.js";

const [TESTS, NOTES] = ["node --test", "test -f src/NOTES.md"];
const bash = (command) => call("bash", { command });
const change = (new_string) => call("edit_file", { path: "src/total.js", old_string: "sum + ", new_string });
const WRITE_NOTES = call("write_file", { path: "src/NOTES.md", content: "Notes\n", mode: "create" });

describe.runIf(hasSandbox)("fixer", () => {
  test("it tries again until each check passes, and only then applies the patches", async () => {
    const cwd = shop("examples/shop");
    const script = byTask({
      "sum - ": [change("sum + item.quantity * "), bash(TESTS), "Fixed."],
      [`exactly: ${TESTS}`]: [change("sum - "), bash(TESTS), "Fixed."],
      [`exactly: ${NOTES}`]: [WRITE_NOTES, bash(NOTES), "Written."],
    });
    const meanwhile = new Set();
    const watched = (request) => meanwhile.add(git(cwd, "status", "--short")) && script(request);

    const { code, stdout } = await runExample("fixer.js", watched, { cwd, args: [TESTS, NOTES, "true"] });

    expect(stdout).toMatch(/node --test, attempt 1: failed\n.*node --test, attempt 2: passed/s);
    expect([code, [...meanwhile]]).toEqual([0, [""]]);
    expect(git(cwd, "status", "--short")).toBe(" M src/total.js\n?? src/NOTES.md");
  });

  test("while one check fails, the other's patch is not applied either", async () => {
    const cwd = shop();
    const script = byTask({
      "exactly: false": ["It passes."],
      [NOTES]: [WRITE_NOTES, bash(NOTES), "Written."],
    });

    const { code, stdout } = await runExample("fixer.js", script, { cwd, args: ["false", NOTES] });

    expect(stdout).toMatch(/false, attempt 3: untested\n.*nothing is applied/s);
    expect([code, git(cwd, "status", "--short")]).toEqual([1, ""]);
  });
});
