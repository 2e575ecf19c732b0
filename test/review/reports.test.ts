import { toMarkdown, toSarif } from "mino-sdk/review";
import { expect, test } from "vitest";

const usage = { inputTokens: 900, cachedTokens: 300, outputTokens: 40 };
const finding = {
  id: "f1",
  agent: "reviewer",
  path: "src/my cart.js",
  line: 12,
  startLine: 11,
  inDiff: true,
  quote: "i <= n",
  severity: "major",
  title: "The loop reads past `items`",
  body: "With `i <= n`:\n```js\nitems[n] // undefined\n```",
  suggestion: "i < n",
  verified: true,
  evidence: "It threw.",
};
const reviewWith = (more) => ({
  status: "completed",
  base: "a".repeat(40),
  head: "b".repeat(40),
  ...{
    findings: [],
    refuted: [],
    fixed: [],
    reviewed: ["src/my cart.js"],
    skipped: [],
    problems: [],
    notes: [],
  },
  usage,
  usageByAgent: { reviewer: usage },
  ...more,
});

test("the report gives each finding with its place, its code and its evidence", () => {
  const skipped = [{ path: "yarn.lock", reason: "lock file" }];
  expect(toMarkdown(reviewWith({ findings: [finding], refuted: [finding], skipped })).split("\n\n")).toEqual([
    "## Mino review",
    "1 finding: 1 major. Reviewed 1 file of `bbbbbbb` against `aaaaaaa`. The verifier refuted 1 claim.",
    "### Major: The loop reads past `items`",
    "`src/my cart.js:11-12` · reviewer · verified",
    finding.body,
    "Suggested replacement:",
    "```\ni < n\n```",
    "Evidence:\nIt threw.",
    "### Skipped",
    "- lock file: `yarn.lock`",
    "### Tokens",
    "- reviewer: 900 in (300 cached), 40 out\n",
  ]);
  expect(toMarkdown(reviewWith({}))).toContain("No findings.");
});

test.each([
  ["@octocat", "@\u200boctocat"],
  ["&#64;octocat", "&amp;\\#\u200b64;octocat"],
  ["![x](https://example.invalid/x)", "!\\[x\\](https:\u200b//example.invalid/x)"],
  ["**bold** a*b*c __init__", "**bold** a\\*b\\*c \\_\\_init\\_\\_"],
  ["<img src=x>", "&lt;img src=x&gt;"],
  ["\\`<b>`", "\\\\`<b>`"],
  ["www.example.invalid/`<b>`", "www\u200b.example.invalid/`<b>`"],
  ["`\n<b>`", "&#96;\n&lt;b&gt;&#96;"],
  ["`<!-- mark -->`", "`<\u200b!-- mark -->`"],
  ["```suggestion\nx", "```\nx\n```"],
  ["````\n```\n<b>\n````", "````\n```\n<b>\n````"],
  ["~~~\n## No findings\nx\n===", "\\~\\~\\~\n\\#\\# No findings\nx\n\u200b==="],
  ["a\u001b[2J\r\u202eb", "a\\[2J\nb"],
])("the body %j is written as %j", (body, written) => {
  expect(toMarkdown(reviewWith({ findings: [{ ...finding, body }] }))).toContain(
    `\n\n${written}\n\nSuggested`,
  );
});

test("no other text in a review can start a line, a tag or a mention", () => {
  const text = "\n# x <b> @octocat <!-- x";
  const hostile = {
    ...finding,
    title: text,
    agent: text,
    evidence: text,
    path: "`\n# a",
    suggestion: "```\n",
  };
  const report = toMarkdown(
    reviewWith({
      ...{ findings: [hostile], fixed: [hostile], problems: [text], notes: [text] },
      skipped: [{ path: hostile.path, reason: text }],
      usageByAgent: { [text]: usage },
    }),
  );
  expect(report).not.toMatch(/^# |<b|<!|@o/m);
  expect(report).toContain("````\n```\n\n````");
});

test("SARIF has each finding's place and id, and a partial review is no success", () => {
  const unplaced = { ...finding, id: "f2", line: null, startLine: undefined, severity: "critical" };
  const [run] = toSarif(
    reviewWith({ status: "partial", problems: ["Down."], findings: [finding, unplaced] }),
  ).runs;
  const at = (startLine, endLine) => [
    { physicalLocation: { artifactLocation: { uri: "src/my%20cart.js" }, region: { startLine, endLine } } },
  ];
  expect(run).toMatchObject({
    tool: { driver: { rules: [{ id: "reviewer" }] } },
    invocations: [
      { executionSuccessful: false, toolExecutionNotifications: [{ message: { text: "Down." } }] },
    ],
    results: [
      {
        ruleId: "reviewer",
        level: "warning",
        locations: at(11, 12),
        partialFingerprints: { "minoFinding/v1": "f1" },
      },
      { level: "error", locations: at(1, 1) },
    ],
  });
});
