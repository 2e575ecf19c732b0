import { once } from "node:events";
import { createServer } from "node:http";
import { connectForge } from "mino-sdk/review";
import { expect, onTestFinished, test } from "vitest";
import { lines } from "../action/harness.js";
import { finding, roleOf, submit } from "../action/model.js";
import { Refusal } from "../support/github-api.js";
import { PROJECT } from "../support/gitlab-api.js";
import { GITLAB_TOKEN, gitlabServer } from "../support/gitlab-server.js";
import { commit, git } from "../support/project.js";
import { proveAndFix, TWO_DEFECTS } from "./commands.js";
import { changed, FILES, hasSandbox, liveThrough, reviewer, shareALine } from "./life.js";

const POST = ["--pr", "7", "--post"];
const NOW = { "retry-after": "0" };

async function mergeRequest(origin = changed()) {
  const lab = await gitlabServer(origin);
  const threads = () => lab.discussions.filter(({ notes }) => notes[0].position);
  const summary = () => lab.discussions.find((each) => each.individual_note).notes[0].body;
  return { lab, threads, summary, ...(await reviewer(origin, `${lab.url}/${PROJECT}`, { GITLAB_TOKEN })) };
}

test.each([
  ["a merge request's whole life", liveThrough],
  ["two claims on one line", shareALine],
  ...(hasSandbox ? [["claims are proved, and fixes committed", proveAndFix, TWO_DEFECTS]] : []),
])("%s", { timeout: 300_000 }, async (_, scenario, files = FILES) => {
  const origin = changed(...files);
  const lab = await gitlabServer(origin);
  const discussion = ({ id }) => lab.discussions.find((each) => each.id === id);
  await scenario({
    origin,
    number: 7,
    url: `${lab.url}/${PROJECT}/-/merge_requests/7/diffs`,
    remote: `${lab.url}/${PROJECT}.git`,
    env: { GITLAB_TOKEN },
    suggestion: "```suggestion:-0+0\necho 3\n```",
    resolves: true,
    threads: () =>
      lab.discussions.flatMap(({ id, notes: [{ position, body, resolved }, ...rest] }) => {
        const replies = rest.map((note) => note.body);
        return position
          ? { id, place: `${position.new_path}:${position.new_line}`, body, replies, isResolved: resolved }
          : [];
      }),
    comments: () => lab.discussions.filter((each) => each.individual_note).map(({ notes }) => notes[0].body),
    reply: (name, thread, body) => discussion(thread).notes.push(lab.note(body, name, { type: "DiffNote" })),
    resolve: (name, thread) => lab.resolve(discussion(thread), name),
    push: (files) => commit(origin, files),
    client: () => connectForge({ kind: "gitlab", server: lab.url, repo: PROJECT, token: GITLAB_TOKEN }),
    startThread(name, new_path, body) {
      const position = { new_path, new_line: 1, head_sha: git(origin, "rev-parse", "change") };
      lab.start(lab.note(body, name, { type: "DiffNote", position }));
    },
    comment: (name, body) => lab.start(lab.note(body, name)),
    protect: (isProtected) => Object.assign(lab, { canPush: !isProtected }),
    pull() {},
    close: () => Object.assign(lab, { state: "closed" }),
  });
  expect(lab.commands).toEqual([]);
});

test("in a pipeline it finds the request, waits for its diff, places each kind of line, and prints Code Quality", async () => {
  const edited = lines(40).replace("line 2\n", "new 1\nnew 2\nnew 3\n").replace("line 30\nline 31\n", "");
  const origin = changed({ "old.txt": lines(40) }, { "old.txt": null, "new.txt": edited });
  const { lab, roles, run, threads } = await mergeRequest(origin);
  const range = finding("new.txt", 4, "new 3", { start_line: 2, suggestion: "line 2" });
  roles.reviewer = () => submit({ findings: [range, finding("new.txt", 32, "line 32", { title: "Other" })] });
  lab.diffHead = git(origin, "rev-parse", "change");
  commit(origin, { "notes.txt": "Words.\n" });
  lab.once("GET /MR", (proceed) => proceed());
  lab.once("GET /MR", (proceed) => proceed());
  lab.once("GET /MR", (proceed) => [proceed(), Object.assign(lab, { diffHead: undefined })][0]);
  const job = {
    CI_API_V4_URL: `${lab.url}/api/v4`,
    CI_MERGE_REQUEST_PROJECT_PATH: PROJECT,
    CI_MERGE_REQUEST_IID: "7",
  };

  const { code, stdout, stderr } = await run(["--post", "--format", "codequality"], job);

  expect(code, stderr).toBe(0);
  expect(threads().map(({ notes }) => notes[0])).toMatchObject([
    { position: { old_path: "old.txt", new_line: 4 }, body: expect.stringContaining("```suggestion:-2+0\n") },
    { position: { old_line: 32, new_line: 32 } },
  ]);
  expect(JSON.parse(stdout)).toEqual(
    [
      ["Defect in new.txt", 2],
      ["Other", 32],
    ].map(([title, begin]) => ({
      description: `${title} (confirmed by reading)`,
      check_name: "mino/reviewer",
      fingerprint: expect.stringMatching(/^\w{16}$/),
      severity: "major",
      location: { path: "new.txt", lines: { begin } },
    })),
  );
});

test("a refusal, a limit and an error after storing lose no finding and post none twice", async () => {
  const { lab, run, threads, summary } = await mergeRequest(changed({}, { "a.js": "BUG_a\nBUG_b\nBUG_c\n" }));
  const fail = (status, stores) => (proceed) => {
    if (stores) proceed();
    throw new Refusal(status, "No.", NOW);
  };
  for (const fault of [fail(400), fail(429), fail(502, true)]) lab.once("POST /MR/discussions", fault);
  lab.once("POST /MR/notes", fail(500, true));

  expect((await run(POST)).code).toBe(0);

  expect(threads().map(({ notes }) => notes[0].position.new_line)).toEqual([2, 3]);
  const kinds = lab.discussions.map(({ notes }) => notes[0].body.match(/mino:(\w+)/)[1]);
  expect(kinds).toEqual(["finding", "finding", "findings", "summary"]);
  expect(summary()).toContain("Why BUG_a fails.");
});

test("a thread that a push resolved dismisses nothing, and a token that cannot post still prints", async () => {
  const { lab, run, threads } = await mergeRequest();
  await run(POST);
  lab
    .resolve(threads()[0], "maintainer")
    .notes.push(lab.note("changed this line", "maintainer", { system: true }));
  lab.canWrite = false;

  const { code, stdout, stderr } = await run(POST);

  expect([code, stdout, stderr]).toEqual([
    1,
    expect.stringContaining("Nothing new to review. 1 finding open."),
    expect.stringContaining("the scope api"),
  ]);
});

test.runIf(hasSandbox)("a fork's code runs only on request, and its setup inherits no variable", async () => {
  const { lab, run, roles, model } = await mergeRequest();
  lab.isFork = true;
  const verifiers = () => model.requests.splice(0).filter((request) => roleOf(request) === "verifier");
  const env = { PRIVATE: "made-up-value" };
  const flags = ["--pr", "7", "--env", "PRIVATE", "--setup", 'echo "setup saw [$PRIVATE]" > seen'];

  expect((await run(flags, env)).stderr).toContain("pass --commands");
  expect(verifiers()[0].tools).not.toContain("bash");

  const steps = [{ calls: [{ tool: "bash", input: { command: "cat seen" } }] }];
  roles.verifier = () => steps.pop();
  await run([...flags, "--commands"], env);
  expect(verifiers()[1].messages.at(-1).text).toContain("setup saw []");
});

test("neither the API nor git follows a redirect to another server", async () => {
  const { lab, run } = await mergeRequest();
  const reached = [];
  const other = createServer((request, response) =>
    response.writeHead(404).end(`${reached.push(request.url)}`),
  );
  await once(other.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void other.close());
  lab.movedGit = `http://127.0.0.1:${other.address().port}`;
  lab.once("GET /MR", () => {
    throw new Refusal(307, "Moved", { location: lab.movedGit });
  });

  expect((await run(POST)).stderr).toContain("GitLab answered 307");
  expect((await run(POST)).stderr).toContain("Could not fetch");
  expect(reached).toEqual([]);
});

test("a linked issue reaches the reviewer, unless it is confidential or for members, or a fork links it", async () => {
  const { lab, run, model } = await mergeRequest();
  lab.description = `Closes ${lab.url}/${PROJECT}/-/issues/1, and fixes #2.`;
  lab.issues[1] = { title: "Round up", description: "Always.", confidential: false };
  lab.issues[2] = { title: "HIDDEN", description: null, confidential: true };

  await run(["--pr", "7"]);
  const own = JSON.stringify(model.requests.splice(0));
  lab.isFork = true;
  await run(["--pr", "7"]);
  lab.isFork = false;
  lab.project.issues_access_level = "private";
  await run(["--pr", "7"]);

  expect([own.includes("> #1: Round up"), own.includes("HIDDEN")]).toEqual([true, false]);
  expect(JSON.stringify(model.requests)).toMatch(/^(?!.*Round up).*BUG_a/);
});

test("a gate passes only if the review was of the pipeline's own commit, and of its only request", async () => {
  const origin = changed({}, { "a.js": "fine\n" });
  const { lab, run } = await mergeRequest(origin);
  const [head, other] = ["change", "change^"].map((ref) => git(origin, "rev-parse", ref));
  const job = {
    GITLAB_CI: "true",
    CI_API_V4_URL: `${lab.url}/api/v4`,
    CI_PROJECT_PATH: PROJECT,
    CI_OPEN_MERGE_REQUESTS: `${PROJECT}!7`,
    CI_COMMIT_SHA: other,
  };
  const gate = (env, failOn = "major") => run(["--post", "--fail-on", failOn], { ...job, ...env });
  const red = (words) => ({ code: 1, stderr: expect.stringContaining(words) });
  const several = { CI_COMMIT_SHA: head, CI_OPEN_MERGE_REQUESTS: `${PROJECT}!7,${PROJECT}!5` };
  const merged = {
    ...several,
    CI_COMMIT_SHA: other,
    CI_MERGE_REQUEST_IID: "7",
    CI_MERGE_REQUEST_SOURCE_BRANCH_SHA: head,
  };

  expect(await gate({})).toMatchObject(red(`This pipeline is for ${other}`));
  expect(await gate(several)).toMatchObject(red("several merge requests"));
  expect([(await gate(merged)).code, (await gate({}, "never")).code]).toEqual([0, 0]);
});
