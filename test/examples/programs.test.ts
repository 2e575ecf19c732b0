import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { describe, expect, test } from "vitest";
import { call } from "../support/session.js";
import { byTask, EXAMPLES, resultsIn, runExample, shop } from "./support.js";

test("the programs type-check under the project's own settings", () => {
  const files = [EXAMPLES, join(EXAMPLES, "custom-tool")].flatMap((folder) =>
    readdirSync(folder)
      .filter((name) => name.endsWith(".js"))
      .map((name) => join(folder, name)),
  );
  const top = join(EXAMPLES, "..");
  const { config } = ts.readConfigFile(join(top, "tsconfig.json"), ts.sys.readFile);
  const options = { ...ts.parseJsonConfigFileContent(config, ts.sys, top).options, checkJs: true };
  const program = ts.createProgram(files, options);
  const problems = files.flatMap((file) => program.getSemanticDiagnostics(program.getSourceFile(file)));

  expect(files).toContain(join(EXAMPLES, "first-session.js"));
  expect(ts.formatDiagnostics(problems, ts.createCompilerHost(options))).toBe("");
});

describe("first-session", () => {
  test("shows its calls and both answers, and the second turn knows the first", async () => {
    const script = [call("read_file", { path: "src/total.js" }), "It adds up baskets.", "src/total.js"];
    const { code, stdout, requests } = await runExample("first-session.js", script);

    expect(code).toBe(0);
    expect(stdout).toContain('> read_file {"path":"src/total.js"}\nIt adds up baskets.\n\nsrc/total.js\n');
    expect(stdout).toMatch(/[1-9]\d* tokens in, [1-9]\d* out\. Saved as session [0-9a-f]{32}\./);
    expect(resultsIn(requests[2])[0]).toContain("The price of a basket");
  });

  test("a model's control characters are spelled out, in an answer and in an error", async () => {
    const { stdout, stderr } = await runExample("first-session.js", ["a\x1b[2J\rb", new Error("c\x1b[2J")]);
    expect(stdout).toBe("a%1B[2J%0Db");
    expect(stderr).toContain("[2J");
    expect(stderr).not.toContain("\x1b");
  });

  test("with no model, it says what to set and shows no stack", async () => {
    const { code, stderr } = await runExample("first-session.js", [], { env: { MINO_MODEL: undefined } });
    expect(code).toBe(1);
    expect(stderr).toContain("MINO_MODEL");
    expect(stderr).not.toContain("    at ");
  });
});

describe("parallel-audit", () => {
  const finding = { path: "src/total.js", line: 3, severity: "major", problem: "Ignores the quantity." };
  const submit = (...findings) => call("submit_result", { findings });
  const scripts = {
    "wrong results": [submit({ ...finding, line: "three" }), submit(finding)],
    "unchecked input": [submit()],
    "missing tests": [submit()],
  };

  test("three read-only auditors work at once, and only checked findings are printed", async () => {
    const waiting = [];
    const together = async (request) => {
      await new Promise((go) => waiting.push(go) >= 3 && waiting.map((release) => release()));
      return byTask(scripts)(request);
    };
    const { code, stdout, requests } = await runExample("parallel-audit.js", together);

    expect(code).toBe(0);
    expect(stdout.split("\n")).toEqual([
      "wrong results: 1 found",
      "  src/total.js:3 (major) Ignores the quantity.",
      "unchecked input: 0 found",
      "missing tests: 0 found",
      "",
    ]);
    expect(requests[0].tools).toEqual(["read_file", "list_files", "search_files", "submit_result"]);
  });

  test("an audit that fails is not taken for a clean one", async () => {
    const script = byTask({ ...scripts, "unchecked input": [new Error("Out of order.")] });
    const { code, stdout } = await runExample("parallel-audit.js", script);
    expect(code).toBe(1);
    expect(stdout).toMatch(/1 found.*unchecked input: not audited\. .*Out of order.*missing tests: 0 found/s);
  });
});

describe("ask-a-person", () => {
  const names = ["docs/a.md", "yes.txt", "no.txt", "enter.txt"];
  const writes = names.map((path) => call("write_file", { path, content: "Hello\n", mode: "create" }));
  const written = (cwd) => names.filter((name) => existsSync(join(cwd, name)));

  test("asks about all but the docs, only a yes approves, and the model hears the reason", async () => {
    const cwd = shop();
    const options = { cwd, args: ["Say hello."], answers: ["Y", "yes, but later", ""] };
    const { code, stdout, requests } = await runExample("ask-a-person.js", [...writes, "Done."], options);

    expect(code).toBe(0);
    expect(written(cwd)).toEqual(["docs/a.md", "yes.txt"]);
    expect(stdout.match(/^Path: .*/gm)).toEqual(["Path: yes.txt", "Path: no.txt", "Path: enter.txt"]);
    expect(stdout).toContain("\n    +Hello\n");
    expect(requests[0].messages.at(-1).text).toBe("Say hello.");
    expect(resultsIn(requests.at(-1))[2]).toMatch(/did not approve.*yes, but later/s);
  });

  test("the end of input cancels the turn, and approves nothing", async () => {
    const cwd = shop();
    const { code, stderr } = await runExample("ask-a-person.js", writes, { cwd });
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining("Cancelled") });
    expect(written(cwd)).toEqual(["docs/a.md"]);
  });
});

describe("custom-tool", () => {
  test("the model gets that tool alone, and its result", async () => {
    const script = [call("days_between", { from: "2024-02-01", to: "2025-03-01" }), "394 days."];
    const { code, stdout, requests } = await runExample("custom-tool/main.js", script);
    expect({ code, stdout }).toEqual({ code: 0, stdout: "394 days.\n" });
    expect(requests[0].tools).toEqual(["days_between"]);
    expect(resultsIn(requests[1])).toEqual(['{"days":394}']);
  });

  test("its own test passes", () => {
    const options = { cwd: join(EXAMPLES, "custom-tool"), encoding: "utf8" } as const;
    expect(execFileSync(process.execPath, ["--test", "--test-reporter=tap"], options)).toContain("# pass 2");
  });
});
