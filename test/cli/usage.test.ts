import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { mino } from "../support/cli.js";
import { scripted } from "./support.js";

test("--version prints the package's", async () => {
  expect(await mino(["--version"])).toEqual({ code: 0, stdout: `${manifest.version}\n`, stderr: "" });
});

test("--help and help print the same", async () => {
  expect(await mino(["--help"])).toEqual(await mino(["help"]));
});

test.each([
  "",
  "run",
  "review",
  "acp",
  "sandbox",
  "agents",
  "sessions",
  "eval",
  "mcp",
  "mcp add",
  "init",
  "doctor",
])("the help of mino %s has examples, and fits 80 columns", async (command) => {
  const { code, stdout } = await mino(`${command} --help`.trim().split(" "));

  expect(code).toBe(0);
  expect(stdout).toMatch(/\nExamples:\n {2}.*mino/);
  expect(stdout.split("\n").filter((line) => line.length > 80)).toEqual([]);
});

test.each([
  ["revew", 'unknown command "revew"'],
  ["run --nope hi", "unknown option '--nope'"],
  ["run --mode yolo hi", "manual, accept-edits, bypass"],
  ["run --sandbox maybe hi", "required, preferred, off"],
  ["run --max-requests 1.5 hi", "Give a whole number"],
  ["run --allow bash, hi", "Give a name"],
  ["run --allow bash(npm hi", "in quotes"],
  ["run --allow bash(a;b) hi", "one plain command"],
  ["run --agent explorer --image a.png hi", "cannot be used with"],
  ["run --cwd nowhere hi", "nowhere is not a folder"],
  ["run --base-url localhost:9 hi", "--base-url needs a whole URL"],
  ["run --base-url http://me:hush@127.0.0.1:9 hi", "--base-url needs a whole URL with no password"],
  ["run --allow-host a:b:c/d hi", "--allow-host"],
  ["run --agent nobody hi", "explorer, reviewer, verifier"],
  ["run", "There is no prompt"],
  ["--continue --resume 5d0e", "cannot be used with"],
  ["--mode bypass review", "mino review does not take --mode"],
  ["review --fail-on all", "critical, major, minor"],
  ["review --format xml", "text, json, markdown, sarif"],
  ["review --fix --head HEAD", "cannot be used with"],
  ["review --fix --staged", "cannot be used with"],
  ["review --staged --head HEAD", "cannot be used with"],
  ["review --require-proof --no-verify", "cannot be used with"],
  ["--writable . review", "mino review does not take --writable"],
  ["run --readable nowhere hi", "--readable needs a path that exists"],
  ["run --env =1 hi", "--env takes NAME or NAME=VALUE"],
  ["run --env NO_SUCH_NAME hi", "NO_SUCH_NAME is not set"],
  ["sandbox", "missing required argument"],
  ["agents --agent-dir nowhere", "--agent-dir nowhere is not a folder"],
])("mino %s is wrong usage, told in at most two lines", async (line, cause) => {
  const { code, stdout, stderr, requests } = await scripted([], line.split(" "));

  expect({ code, stdout, requests }).toEqual({ code: 2, stdout: "", requests: [] });
  expect(stderr).toContain(cause);
  expect(stderr).toMatch(/^(.+\n){1,2}$/);
});

test("a flag may stand before the command, and the later one wins", async () => {
  const before = await scripted(["Hi."], ["--model", "early", "run", "Go."]);
  const both = await scripted(["Hi."], ["--model", "early", "run", "--model", "late", "Go."]);

  expect([before.requests[0].model, both.requests[0].model]).toEqual(["early", "late"]);
});
