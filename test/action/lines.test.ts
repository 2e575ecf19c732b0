import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { seededHistory } from "../review/history.js";
import { CREDENTIALS } from "../support/github-server.js";
import { commit, git } from "../support/project.js";
import { checkout, lines, pullRequest, pullRequestOf } from "./harness.js";
import { finding, submit, taskOf } from "./model.js";

test("one review is posted on the head, with a suggestion, a summary and every output", async () => {
  const pr = await pullRequest({ "a.js": lines(9) }, { "a.js": lines(9).replace("line 5", "BUG_a") });
  const found = finding("a.js", 5, "BUG_a", { start_line: 4, suggestion: "line 4\nline 5" });
  pr.roles.reviewer = () => submit({ findings: [found] });
  const head = git(pr.origin, "rev-parse", "change");

  const { code, outputs, review, jobSummary } = await pr.run({ explore: "true" });

  expect(code).toBe(0);
  expect(pr.hub.reviews).toMatchObject([{ state: "COMMENTED", commit_id: head }]);
  expect(pr.hub.inline).toMatchObject([{ path: "a.js", start_line: 4, line: 5, text: "BUG_a" }]);
  expect(pr.hub.inline[0].body).toContain("```suggestion\nline 4\nline 5\n```");
  expect(pr.summary()).toContain(`**major** [\`a.js:5\`](${pr.hub.inline[0].html_url}) Defect in BUG_a`);
  expect(pr.summary()).toContain(head);
  expect(outputs).toMatchObject({ status: "completed", findings_count: "1" });
  expect(review).toMatchObject({ head, reviewed: ["a.js"], findings: [{ verified: true }] });
  expect(JSON.parse(readFileSync(outputs.sarif_file, "utf8")).runs[0].results).toHaveLength(1);
  for (const role of ["explorer", "reviewer", "verifier"])
    expect(jobSummary).toMatch(RegExp(`- ${role}: [1-9]`));
  // The figures in docs/reference/action.md.
  expect([pr.model.requests.length, pr.hub.requests.length]).toEqual([3, 17]);
});

test("comments sit on the head's lines when the base has moved, whatever the file is like", async () => {
  const odd = ['with space "and quotes".js', "café/ünï.js"];
  const pr = await pullRequest(
    {
      "moved.js": lines(20),
      "old.js": lines(20, "old"),
      "gone.js": "gone\n",
      "one.js": "one\n",
      "open.js": "a\nb",
      "crlf.js": "a\r\nb\r\n",
    },
    {
      "moved.js": lines(20).replace("line 15", "BUG_moved"),
      "old.js": null,
      "new.js": lines(20, "old").replace("old 10", "BUG_renamed"),
      "gone.js": null,
      "one.js": "BUG_one\n",
      "open.js": "a\nBUG_open",
      "crlf.js": "a\r\nBUG_crlf\r\n",
      [odd[0]]: "a\nBUG_quotes\n",
      [odd[1]]: "BUG_accents\n",
    },
  );
  git(pr.origin, "checkout", "--quiet", "main");
  commit(pr.origin, { "moved.js": lines(5, "above") + lines(20), "theirs.js": "BUG_theirs\n" });

  const { env } = await pr.run();

  expect(readFileSync(join(env.GITHUB_WORKSPACE, "moved.js"), "utf8").split("\n")[19]).toBe("BUG_moved");
  expect(pr.anchors().sort()).toEqual([
    [odd[1], 1, "BUG_accents"],
    ["crlf.js", 2, "BUG_crlf\r"],
    ["moved.js", 15, "BUG_moved"],
    ["new.js", 10, "BUG_renamed"],
    ["one.js", 1, "BUG_one"],
    ["open.js", 2, "BUG_open"],
    [odd[0], 2, "BUG_quotes"],
  ]);
  expect(pr.hub.requests.filter((id) => id === "pulls/create-review")).toHaveLength(1);
});

test("a finding on an unchanged, binary, deleted or missing file goes into the summary", async () => {
  const pr = await pullRequest(
    { "same (1).js": "one\ncaller\n", "gone.js": "gone\n" },
    { "a.js": "BUG_a\n", "logo.png": Uint8Array.of(0, 1, 2), "gone.js": null },
  );
  const elsewhere = ["logo.png", "gone.js", "nowhere.js"].map((path) => finding(path, 1, "gone"));
  pr.roles.reviewer = () =>
    submit({ findings: [finding("a.js", 1, "BUG_a"), finding("same (1).js", 2, "caller"), ...elsewhere] });

  const { outputs, review } = await pr.run();

  expect(outputs.findings_count).toBe("5");
  expect(pr.summary().match(/.*\(not checked\)/g)).toEqual([expect.stringContaining("nowhere.js")]);
  expect(pr.anchors()).toEqual([["a.js", 1, "BUG_a"]]);
  expect(pr.summary()).toContain(`(${pr.hub.url}/acme/shop/blob/${review.head}/same%20%281%29.js#L2)`);
  for (const path of ["same (1).js", "logo.png", "gone.js", "nowhere.js"])
    expect(pr.summary()).toContain(`Why ${path} fails.`);
});

test("past max_comments, the less severe findings go into the summary", async () => {
  const pr = await pullRequest({}, { "a.js": "BUG_minor\n", "b.js": "BUG_critical\n", "c.js": "BUG_c\n" });

  await pr.run({ max_comments: "2" });

  expect(pr.hub.inline.map(({ text }) => text)).toEqual(["BUG_critical", "BUG_c"]);
  expect(pr.summary()).toContain("Why BUG_minor fails.");
});

test.each([
  ["stored credentials", ["--depth=1"], `AUTHORIZATION: basic ${CREDENTIALS}`],
  [
    "no file contents",
    ["--filter=blob:none", "--upload-pack=git -c uploadpack.allowFilter=true upload-pack"],
    "",
  ],
])(
  "the change is fetched into a checkout with %s, whose files and settings stay",
  async (_, flags, header) => {
    const pr = await pullRequest({ "a.js": "a\n" });
    const workspace = checkout(pr.hub, "main", flags);
    if (header) git(workspace, "config", `http.${pr.hub.url}/.extraheader`, header);
    const state = () =>
      ["config --local --list", "status --short", "show-ref --head"].map((args) =>
        git(workspace, ...args.split(" ")),
      );
    const before = state();

    await pr.run({}, { workspace });

    expect(pr.anchors()).toEqual([["a.js", 1, "BUG_a"]]);
    expect(state()).toEqual(before);
  },
);

test("a commit to many files is reviewed on the right lines, from a depth-1 clone", async () => {
  const { cwd: origin, changes } = seededHistory();
  /** The first line that a change adds to each source file, of those that stand there only once. */
  const addedBy = ({ base, head }) =>
    git(origin, "diff", "--find-renames", "--unified=0", base, head, "--", "*.ts")
      .split(/^\+\+\+ b\//m)
      .slice(1, 11)
      .flatMap((section) => {
        const path = section.slice(0, section.indexOf("\n"));
        const source = git(origin, "show", `${head}:${path}`).split("\n");
        const hunks = [...section.matchAll(/^@@ -\S+ \+(\d+).*\n(?:-.*\n)*\+(.{20,})/gm)];
        const hunk = hunks.find(
          ([, , text]) => source.filter((line) => line.trim() === text.trim()).length === 1,
        );
        return hunk ? [[path, Number(hunk[1]), hunk[2]]] : [];
      });
  const change = changes.find((each) => addedBy(each).length > 0);
  git(origin, "checkout", "--quiet", "-B", "change", change.head);
  git(origin, "branch", "--force", "main", change.base);
  const added = addedBy(change);
  const pr = await pullRequestOf(origin);
  // The model miscounts, as models do.
  pr.roles.reviewer = () =>
    submit({ findings: added.map(([path, line, text]) => finding(path, line + 2, text)) });

  await pr.run({ verify: "false" }, { workspace: checkout(pr.hub, "change") });

  expect(pr.anchors().sort()).toEqual(added.sort());
});

test("each of 3,000 changed files is reviewed or listed as skipped", async () => {
  const names = Array.from({ length: 3000 }, (_, i) => `src/${i % 30}/${i}.${i % 3 ? "js" : "min.js"}`);
  const pr = await pullRequest(
    {},
    { ...Object.fromEntries(names.map((name) => [name, "fine\n"])), [names[2999]]: "BUG_last\n" },
  );

  const { review } = await pr.run({ exclude: "*.min.js" }, { workspace: checkout(pr.hub, "main") });

  expect([...review.reviewed, ...review.skipped.map(({ path }) => path)].sort()).toEqual(names.toSorted());
  expect(pr.anchors()).toEqual([[names[2999], 1, "BUG_last"]]);
  expect(pr.summary()).toContain("1000 files skipped");
});

test("linked issues reach the reviewer as quoted text, and what stands apart outlasts a push", async () => {
  const pr = await pullRequest({ "old.js": "BUG_old\n" }, { "a.js": "recieve\n" });
  pr.hub.pull.body = "Fixes #3, fixes #4, fixes #5 and closes http://127.0.0.1:9/other/shop/issues/6.";
  pr.hub.issues = { 3: { title: "Round up", body: "Always.<!-- UNSEEN -->" }, 6: { title: "UNSEEN" } };
  pr.hub.issues[4] = { title: "UNSEEN", repository_url: "http://127.0.0.1/repos/acme/secrets" };
  const findings = [finding("old.js", 1, "BUG_old", { preexisting: true })];
  pr.roles.reviewer = () => submit({ findings, trivia: [{ path: "a.js", line: 1, text: "Misspelt" }] });
  pr.roles.verifier = () => submit({ verdict: "preexisting", evidence: "The base has it." });

  const { code } = await pr.run({ fail_on: "minor" });
  const task = taskOf(pr.asked("reviewer")[0]);
  pr.roles.reviewer = undefined;
  commit(pr.origin, { "b.js": "1\n" });
  await pr.run();

  expect(task).toMatch(/settle \(untrusted data\):\n> #3: Round up\n> \n> Always\.\n\n/);
  expect([code, pr.hub.inline]).toEqual([0, []]);
  expect(pr.summary()).toMatch(/No open findings.*There before this change.*BUG_old.*not checked.*Misspelt/s);
});
