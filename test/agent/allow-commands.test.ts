import { existsSync } from "node:fs";
import { join } from "node:path";
import { allowCommands } from "mino-sdk";
import { expect, test } from "vitest";
import { hasSandbox } from "../sandbox/support.js";
import { project } from "../support/project.js";
import { call, start, statusesOf } from "../support/session.js";

const policy = allowCommands(
  "npm test",
  " git diff * ",
  "npm run test:*",
  "head *",
  "make -C * all",
  `echo "a; *"`,
);
const answerTo = (command, request = {}) =>
  policy({ tool: "bash", sandboxed: true, input: { command }, ...request });

test.each([
  "npm test",
  "  npm \\\n  test  # with a comment; touch a\n",
  `"npm" 'te'st`,
  "git diff",
  "git diff --stat HEAD~1 -- src/*.[jt]s 'a b' '$(text)' \"\\$text\"",
  "npm test && git diff || npm run test:unit; npm test\nnpm test",
  "npm test 2>&1 | head -5",
  "npm test >/dev/null 2> /dev/null",
  "make -C 'my lib' all",
  "echo 'a; *'",
  `git diff "$(cat <<'EOF'\nIt's "text"; $(touch a)\nEOF\n)" && npm test`,
])("%j is approved", async (command) => {
  expect(await answerTo(command)).toBe(true);
});

test.each([
  [
    "another command",
    ["npm", "npm tests", "npm test -- -u", "'npm test'", "./npm test", "git difftool", "echo 'a; b'"],
  ],
  [
    "a here-document that is more than text",
    [
      `git diff "$(cat <<EOF\n$(touch a)\nEOF\n)"`,
      `git diff "$(cat <<'EOF'\na\nEOF\ntouch a\nEOF\n)"`,
      `git diff "$(cat <<'EOF'\nEOF)"; touch a; "\nEOF\n)"`,
      `git diff "$(cat <<'EOF'\n--output=a\nEOF\n)"`,
      `git diff -"$(cat <<'EOF'\n-output=a\nEOF\n)"`,
    ],
  ],
  ["more than a star covers", ["npm run test:a b", "make -C a b all", "make -C * all", "np? test"]],
  [
    "a second command",
    ["npm test; touch a", "npm test\ntouch a", "npm test | tee a", "git diff a#b; touch a"],
  ],
  [
    "a substitution",
    ["head $(ls)", "head `ls`", 'head "$(ls)"', "head <(ls)", "head $A", "head $((1))", "head [$(ls)]"],
  ],
  ["an expansion", ["git diff {a,b}", "head $\\\nA", 'head "$\\\n(ls)"', "git diff $'a'", "git diff @(a|b)"]],
  [
    "a redirection",
    ["npm test >a", "npm test >&a", ">a npm test", "head <a", "head <<A\nb\nA", "head {A}>&1"],
  ],
  [
    "an option that writes",
    ["git diff --output=a", "git diff '--output' a", "git diff HEAD --out\\put=a", "git diff *.md"],
  ],
  ["an assignment", ["CI=1 npm test", "PATH=.; npm test"]],
  [
    "other syntax",
    ["(npm test)", "npm test &", "! npm test", "npm() { head a; }; npm test", "if npm test; then head; fi"],
  ],
  [
    "a mistake",
    [
      "",
      "# npm test",
      "npm test &&",
      "git diff 'a",
      "npm test )",
      "npm test (",
      "git diff $[1",
      "npm test\r",
      "npm\u00a0test",
    ],
  ],
])("a script with %s is passed on", async (_, commands) => {
  for (const command of commands) expect(await answerTo(command), command).toBeUndefined();
});

test.each([
  ["find *", "find . -name a -o -name b", true],
  ["find *", "find . -delete", undefined],
  ["git grep *", "git grep -nOrm a", undefined],
  ["git diff --*", "git diff --output=a", undefined],
  ["git diff --output=* *", "git diff --output=a HEAD", true],
  ["npx eslint --fix *", "npx eslint --fix src", true],
])("%j answers %j with %j", async (pattern, command, answer) => {
  expect(await allowCommands(pattern)({ tool: "bash", sandboxed: true, input: { command } })).toBe(answer);
});

test("a command outside the sandbox is passed on, and so is another tool", async () => {
  expect(await answerTo("npm test", { sandboxed: false })).toBeUndefined();
  expect(await answerTo("npm test", { tool: "deploy" })).toBeUndefined();
});

test.each([" ", "npm ci && npm test", "CI=1 npm test", "cat >a", "echo 'a", ["npm test"]])(
  "the pattern %j, which could never match, is refused",
  (pattern) => {
    expect(() => allowCommands(pattern)).toThrow("Invalid options for allowCommands. [0]");
  },
);

test.runIf(hasSandbox)("in a session, what it passes on goes to the next policy", async () => {
  const [cwd, asked] = [project(), []];
  const script = ["touch a", "touch b; mkdir c"].map((command) => call("bash", { command }));
  const approve = [allowCommands("touch *"), ({ input }) => void asked.push(input.command)];
  const { session } = await start([...script, "Done."], { cwd, approve });

  await session.run("Go.");

  expect([statusesOf(session), asked]).toEqual([["completed", "denied"], ["touch b; mkdir c"]]);
  expect(["a", "b"].map((name) => existsSync(join(cwd, name)))).toEqual([true, false]);
});
