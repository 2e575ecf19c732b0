// Claims that a scanner, another bot or a person made.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { checkSandbox } from "mino-sdk";
import { gate, parseClaims, toMarkdown, toSarif } from "mino-sdk/review";
import { expect, test } from "vitest";
import { needs } from "../support/needs.js";
import { call } from "../support/session.js";
import { branch, confirm, refute, reviewed } from "./support.js";

const sandbox = needs("a sandbox", (await checkSandbox()).available);
const BAD = "echo $(($1 - $2))";
const project = () => branch({ "lib/add.sh": `true\n${BAD}\n`, "add.sh": "true\n" }, { "new.sh": "true\n" });
const saying = (title, more = {}) => ({ path: "lib/add.sh", line: 2, title, ...more });
const titlesOf = (findings) => findings.map(({ title }) => title);

test("every claim gets an answer, in every report, and no reviewer runs", async () => {
  const claims = [
    saying("Real", { severity: "minor" }),
    saying("Twice"),
    saying("Twice"),
    saying("Mistaken"),
  ];
  const verifier = ({ subagent }) => (subagent.task.includes("Mistaken") ? refute : confirm);

  const result = await reviewed(project(), { verifier }, { claims, minSeverity: "major" });

  expect([titlesOf(result.findings), titlesOf(result.refuted)]).toEqual([
    ["Twice", "Twice", "Real"],
    ["Mistaken"],
  ]);
  expect(new Set(result.findings.map(({ id }) => id)).size).toBe(3);
  expect(result.findings[0]).toMatchObject({ line: 2, quote: BAD, severity: "major", verified: true });
  expect(result).toMatchObject({ status: "completed", claims: 4, reviewed: [], fingerprints: [] });
  expect(Object.keys(result.usageByAgent)).toEqual(["verifier"]);
  expect(toMarkdown(result)).toMatch(
    /Judged 4 claims.*### Refuted\n\n- `lib\/add.sh:2`: Mistaken · It cannot happen\./s,
  );
  expect(JSON.stringify(toSarif(result))).toContain("Refuted: Mistaken\\n\\nIt cannot happen.");
});

test("a path from a container or from Windows finds its file, and a quote its line", async () => {
  const paths = ["/src/lib/add.sh", "C:\\shop\\lib\\add.sh", "./lib/add.sh"];
  const claims = [...paths.map((path) => saying(path, { path })), saying("Moved", { line: 9, quote: BAD })];
  const { findings } = await reviewed(project(), {}, { claims });
  expect(findings.map(({ path, line }) => `${path}:${line}`)).toEqual(Array(4).fill("lib/add.sh:2"));
});

test("an absolute path outside the project is not taken for a file that ends like it", async () => {
  const [cwd, other] = [project(), project()];
  const linked = join(other, "linked");
  symlinkSync(cwd, linked);
  const outside = [
    `${other}/lib/add.sh`,
    "/usr/lib/python3/lib/add.sh",
    "/srv/node_modules/sums/lib/add.sh",
    "/home/someone/notes/add.sh",
    "/app/build/lib/add.sh",
  ];
  const claims = [...outside, "/app/add.sh", `${linked}/lib/add.sh`].map((path) => saying(path, { path }));

  const { findings, refuted, notes } = await reviewed(cwd, { verifier: refute }, { claims });

  expect(titlesOf(findings).sort()).toEqual(outside.toSorted());
  expect(refuted.map(({ path }) => path).sort()).toEqual(["add.sh", "lib/add.sh"]);
  expect(notes).toContain(`The claims' folder "/app/" was taken for this project.`);
});

test("a claim about no file of the project is not refuted, and holds the gate", async () => {
  const claims = [saying("Lost", { path: "other/add.sh", severity: "minor" })];
  const result = await reviewed(project(), { verifier: refute }, { claims });
  expect(result).toMatchObject({
    findings: [{ verified: false }],
    problems: [expect.stringContaining("no file")],
  });
  expect([gate(result, "major").passed, result.model.requests]).toEqual([false, []]);
});

test.runIf(sandbox)(
  "a claim with no line, about a file that the change leaves alone, is proved",
  async () => {
    const script = '[ "$(bash lib/add.sh 2 1)" = 3 ]';
    const fix = [{ path: "lib/add.sh", old_string: " - ", new_string: " + " }];
    const verifier = call("submit_result", { evidence: "Ran it.", verdict: "confirmed", script, fix });
    const claims = [{ path: "lib/add.sh", title: "It subtracts" }];
    const { findings } = await reviewed(project(), { verifier }, { claims, commands: true });
    expect(findings).toMatchObject([{ line: null, proof: { script, fix: { passed: true } } }]);
  },
);

const at = (artifactLocation, startLine = 3) => [
  { physicalLocation: { artifactLocation, region: { startLine } } },
];
const sarif = (run) => ({ version: "2.1.0", runs: [{ tool: { driver: { name: "Scan" } }, ...run }] });

test("SARIF's results become claims, but for those that passed or are suppressed", () => {
  const rule = {
    id: "R1",
    messageStrings: { m: { text: "{0} leaks" } },
    defaultConfiguration: { level: "note" },
  };
  const message = { text: "Short\nAnd more" };
  const log = sarif({
    tool: { driver: { name: "Scan", rules: [rule] } },
    originalUriBaseIds: { SRC: { uri: "file:///w/src/" } },
    artifacts: [{ location: { uri: "b.py", uriBaseId: "SRC" } }],
    results: [
      { ruleId: "R2", level: "error", message, locations: at({ uri: "file:///w/a%20b.py" }) },
      { ruleId: "R1", message: { id: "m", arguments: ["f"] }, locations: at({ index: 0 }) },
      {
        message,
        locations: at({ uri: "100%.py", uriBaseId: "%SRCROOT%" }),
        suppressions: [{ status: "rejected" }],
      },
      { message, suppressions: [{ kind: "inSource" }] },
      { message, kind: "pass" },
    ],
  });
  expect(parseClaims(log)).toMatchObject([
    {
      path: "/w/a b.py",
      line: 3,
      title: "Short",
      body: "Short\nAnd more\n\nReported by Scan R2.",
      severity: "major",
    },
    { path: "/w/src/b.py", title: "f leaks", severity: "minor" },
    { path: "100%.py" },
  ]);
});

test.each([
  [{ results: [] }, "Expected SARIF, or a list"],
  [[{ path: "a", title: "T", Line: 2 }], 'Unrecognized key: "Line"'],
  [Array(501).fill({}), "over 500 claims"],
  [sarif({ results: null }), "The scan did not finish"],
  [sarif({ results: [], invocations: [{ executionSuccessful: false }] }), "The scan did not finish"],
])("claims that cannot be trusted are refused, %#", (json, message) => {
  expect(() => parseClaims(json)).toThrow(message);
});
