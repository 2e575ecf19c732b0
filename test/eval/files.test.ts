import { expect, test } from "vitest";
import { evaluate, withCases } from "./support.js";

const CLEAN = `prompt: Which version?
approve: none
workspace:
  files:
    docs/VERSION: |
      café
      1.10
model:
  - call: {tool: read_file, arguments: {path: docs/VERSION}}
  - text: It is 1.1
    expect_input_contains: café
graders:
  - file_contains: {path: docs/VERSION, text: "café\\n1.10\\n"}
  - max_requests: 2
  - final_text_contains: "1.10"
`;

const SAVED = {
  clean: CLEAN,
  crlf: CLEAN.replaceAll("\n", "\r\n"),
  cr: CLEAN.replaceAll("\n", "\r"),
  bom: `\ufeff${CLEAN}`,
  "no-last-newline": CLEAN.trimEnd(),
  "document-marks": `# A comment\n\n---\n${CLEAN}...\n`,
  "letter-case": CLEAN.replace("prompt", "Prompt")
    .replace("none", "None")
    .replace("max_requests", "maxRequests")
    .replace("expect_input_contains", "Expect-Input-Contains"),
  "unquoted-number": CLEAN.replace('"1.10"', "1.10"),
  "quoted-number": CLEAN.replace(": 2", ': "2"'),
  backslashes: CLEAN.replace("docs/VERSION: |", ".\\docs\\VERSION: |"),
  "empty-values": `description:\nruns:\nmemory: ~\nlive: No # replay only\n${CLEAN}`,
  "memory-without-details": `memory: [{name: a, type: user, summary: b}]\n${CLEAN}`,
  anchor: CLEAN.replace("path: docs", "path: &file docs").replace("path: docs/VERSION,", "path: *file ,"),
  "with-name": `name: With_Name\n${CLEAN}`,
};

test("a case means the same however it was saved or typed", async () => {
  const { failures } = await evaluate(withCases(SAVED));

  const failure = 'final_text_contains: "1.10" is not in "It is 1.1"';
  expect(failures).toEqual(Object.fromEntries(Object.keys(SAVED).map((name) => [name, [failure]])));
});

const grading = (grader) => `prompt: Go.\ngraders:\n  - ${grader}\n`;
const beside = (lines) => `${grading("max_requests: 1")}${lines}\n`;
const change = (lines) => `base: {a.js: "1\\n"}\n${lines}\n`;
const defect = (lines) =>
  change(`head: {a.js: "2\\n"}\ndefects:\n  - {path: a.js, lines: ${lines}, command: "false"}`);

const REFUSED = {
  empty: ["", ':1:1: Expected "key: value" lines'],
  utf16: [Buffer.from(`\ufeff${CLEAN}`, "utf16le"), " is not UTF-8 text"],
  huge: ["#".repeat(2 ** 20 + 1), " is over 1 MiB"],
  fence: [`\`\`\`yaml\n${CLEAN}\`\`\`\n`, ":1:1: A Markdown fence"],
  nbsp: [CLEAN.replace(": ", ":\u00a0"), ":1:1: This line has a no-break space"],
  tabs: [beside("workspace:\n\tagents: ."), ":5:1: Not valid YAML: Tabs are not allowed"],
  colon: [beside("description: Note: this"), ":4:14: Not valid YAML"],
  tag: [beside("description: !important thing"), ":4:14: Not valid YAML: Unresolved tag"],
  glob: [grading("file_exists: *.txt"), ":3:18: A * starts a YAML alias"],
  hash: [grading("final_text_contains: issue #5"), ":3:26: A # starts a comment"],
  "two-documents": [beside("---\nprompt: Again."), ":4:1: A second document"],
  twice: [beside("prompt: Again."), ':4:1: "prompt" is set twice'],
  "twice-in-two-cases": [beside("Prompt: Again."), ':4:1: "prompt" is set twice'],
  "unknown-key": [
    beside("workspace:\n  file: {}"),
    ':5:3: workspace: Unknown key "file". The keys are files, agents',
  ],
  "unknown-grader": [grading("contains: a"), ':3:5: graders[0]: Unknown key "contains"'],
  "empty-grader": [grading("final_text_contains:"), ":3:5: graders[0]: Expected one grader with its value"],
  "missing-dash": [
    grading("tool_called: a\n    tool_not_called: bash"),
    ":3:5: graders[0]: Expected one grader",
  ],
  "two-tools": [
    grading("tool_not_called: bash, write_file"),
    ":3:5: graders[0].tool_not_called: Expected one tool's name",
  ],
  "no-such-tool": [
    grading("tool_not_called: Read"),
    ":3:5: graders[0].tool_not_called: There is no such tool",
  ],
  "approves-nothing": [beside("approve: [bash, writefile]"), ":4:17: approve[1]: There is no such tool"],
  "memory-twice": [
    beside(`memory:${"\n  - {name: a, type: user, summary: b, details: c}".repeat(2)}`),
    ":4:1: memory: Two memories have one name",
  ],
  "no-graders": ["prompt: Go.\n", ":1:1: graders: Missing."],
  "list-as-text": [
    grading("final_text_contains: [a]"),
    ":3:5: graders[0].final_text_contains: Expected text",
  ],
  regex: [
    grading("final_text_matches: (a"),
    ":3:5: graders[0].final_text_matches: Invalid regular expression",
  ],
  "call-zero": [
    grading("result_status: {call: 0, status: denied}"),
    ":3:21: graders[0].result_status.call: Expected a whole number of at least 1",
  ],
  "grader-outside": [
    grading("file_exists: a/../../b"),
    ":3:5: graders[0].file_exists: This path leaves the workspace",
  ],
  outside: [
    beside("workspace:\n  files:\n    ../a: b"),
    ':6:5: workspace.files["../a"]: This path leaves the workspace',
  ],
  absolute: [
    beside("workspace:\n  files:\n    /a: b"),
    ':6:5: workspace.files["/a"]: This path leaves the workspace',
  ],
  "file-twice": [
    beside("workspace:\n  files:\n    a: b\n    ./a: c"),
    ':7:5: workspace.files["./a"]: This file is listed twice',
  ],
  "file-as-folder": [
    beside("workspace:\n  files:\n    a: b\n    a/b: c"),
    ':7:5: workspace.files["a/b"]: a is a file',
  ],
  "no-roles": [beside("workspace: {agents: nowhere}"), ":4:13: workspace.agents: "],
  "empty-step": [
    beside("model:\n  - expect_input_contains: a"),
    ':5:5: model[0]: A step needs "text" or "call"',
  ],
  "never-runs": [beside("live: false"), ':4:1: live: With no "model" script either'],
  "all-and-more": [beside("approve: [none, bash]"), ":4:1: approve: Give all, none, or tool names"],
  copied: [beside("name: original"), ":4:1: name: This differs from the file's name"],
  unchanged: [change('head: {a.js: "1\\n"}\ndefects: []'), ":2:1: head: Nothing differs from the base"],
  "deletes-nothing": [
    change("head: {a.js: x, b.js: null}\ndefects: []"),
    ':2:17: head["b.js"]: The base has no such file',
  ],
  "git-config": [
    change("head: {.git/config: x}\ndefects: []"),
    ':2:8: head[".git/config"]: A commit cannot hold .git',
  ],
  unlabelled: [change("head: {a.js: x}"), ":1:1: defects: Missing."],
  "past-the-end": [defect("1-2"), ":4:5: defects[0]: The head has no line 2 in a.js"],
  backwards: [defect("2-1"), ":4:18: defects[0].lines: Expected a line or a range"],
};

test("each faulty case is refused with its file, its place and the cause, before any case runs", async () => {
  const names = Object.keys(REFUSED).sort((a, b) => (`${a}.` < `${b}.` ? -1 : 1));
  const cwd = withCases({
    clean: CLEAN,
    ...Object.fromEntries(names.map((name) => [name, REFUSED[name][0]])),
  });

  const { code, stdout, stderr } = await evaluate(cwd);

  const expected = names.map((name) => expect.stringContaining(`evals/${name}.yaml${REFUSED[name][1]}`));
  expect(stderr.trimEnd().split("\n")).toEqual(expected);
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
});
