import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { mino } from "../support/cli.js";
import { git, repository } from "../support/project.js";

const REMOTE = "http://127.0.0.1:9";
const [GITLAB, GITHUB] = [".gitlab/mino.yml", ".github/workflows/mino.yml"];

async function init(variable, files, flags = ["--from", "acme/mino"]) {
  const cwd = repository(files);
  git(cwd, "remote", "add", "origin", `${REMOTE}/acme/shop.git`);
  const result = await mino(["init", ...flags], { cwd, env: { [variable]: REMOTE, GITHUB_SERVER_URL: "" } });
  const written = git(cwd, "status", "--porcelain", "-uall").match(/(?<=^.. )(?!\.agents).*/gm) ?? [];
  return { ...result, cwd, written, read: (path) => readFileSync(join(cwd, path), "utf8") };
}

test.each([
  ["GITLAB_HOST", {}, GITLAB, "would displace Auto DevOps"],
  ["GITLAB_HOST", { ".gitlab-ci.yml": "stages: [a]" }, GITLAB, `:\n\ninclude:\n  - local: ${GITLAB}`],
  [
    "GITLAB_HOST",
    { ".gitlab-ci.yml": "\uFEFFinclude: a.yml\r\n" },
    GITLAB,
    `with this:\n\ninclude:\n  - a.yml\n  - local: ${GITLAB}`,
  ],
  [
    "GITLAB_HOST",
    { ".gitlab-ci.yml": "spec: {}\n---\ninclude:\n  template: A.yml\na:\n  script: !reference [.b, script]" },
    GITLAB,
    "  - template: A.yml\n  - local:",
  ],
  ["GITLAB_HOST", { ".gitlab-ci.yml": `# include: ${GITLAB}` }, GITLAB, "Add this"],
  ["GITLAB_HOST", { ".gitlab-ci.yml": "mino:\n  script: a" }, GITLAB, "has a job named mino"],
  ["GITEA_HOST", { "uv.lock": "" }, ".gitea/workflows/mino.yml", "add these to its image: uv."],
  ["GITEA_HOST", { ".forgejo/workflows/test.yml": "" }, ".forgejo/workflows/mino.yml", "set the variables"],
])("with the remote in %s and the files %j, init writes only %s", async (variable, files, path, advice) => {
  const { stdout, written, read } = await init(variable, files);

  expect([stdout, written]).toEqual([expect.stringContaining(advice), [path]]);
  const { mino: job, jobs } = parse(read(path));
  const command = job?.script.at(-1) ?? jobs.review.steps.at(-1).run;
  expect(command).toContain("review --post");
});

test("GitLab's job starts no pipeline, holds no merge, sets nothing for other jobs, and leaves a fork's branch out", async () => {
  const { mino: job, ...others } = parse((await init("GITLAB_HOST", {})).read(GITLAB));
  const goesOn = (CI_OPEN_MERGE_REQUESTS, MINO_FAIL_ON = job.variables.MINO_FAIL_ON) => {
    const env = {
      MINO_FAIL_ON,
      PATH: process.env.PATH,
      CI_PROJECT_PATH: "acme/shop",
      CI_OPEN_MERGE_REQUESTS,
    };
    return spawnSync("sh", ["-c", `${job.script[0]}; exit 7`], { env }).status === 7;
  };

  expect(job).toMatchObject({ stage: ".post", needs: [], allow_failure: true, interruptible: true });
  expect([job.inherit, others]).toEqual([{ default: ["tags"] }, {}]);
  expect(["", "up/shop!9,acme/shop!7", "up/acme/shop!7"].map((open) => goesOn(open))).toEqual([
    true,
    true,
    false,
  ]);
  expect(goesOn("up/acme/shop!7", "major")).toBe(true);
});

const REQUEST = {
  CI_PIPELINE_SOURCE: "merge_request_event",
  CI_MERGE_REQUEST_IID: "7",
  CI_MERGE_REQUEST_PROJECT_ID: "1",
  CI_MERGE_REQUEST_SOURCE_PROJECT_ID: "1",
};

test.each([
  ["a request", REQUEST, "may fail", "holds"],
  ["a fork's request", { ...REQUEST, CI_MERGE_REQUEST_SOURCE_PROJECT_ID: "2" }, "is absent", "holds"],
  [
    "a branch with a request",
    { CI_COMMIT_BRANCH: "a", CI_OPEN_MERGE_REQUESTS: "a/b!7" },
    "may fail",
    "holds",
  ],
  ["a branch with no request yet", { CI_COMMIT_BRANCH: "a" }, "is absent", "waits"],
  ["the default branch", { CI_COMMIT_BRANCH: "main" }, "is absent", "is absent"],
  ["a tag", {}, "is absent", "is absent"],
])("GitLab's job in the pipeline of %s, by default and as a gate", (_, variables, plain, asGate) => {
  const { mino: job } = parse(readFileSync("examples/pipelines/gitlab.yml", "utf8"));
  const roleWith = (chosen) => {
    const env = { ...job.variables, CI_DEFAULT_BRANCH: "main", ...variables, ...chosen };
    // With no variable empty, GitLab's conditions mean what they do in JavaScript.
    const rule = job.rules.find((each) => runInNewContext(each.if.replaceAll("$", "env."), { env }));
    if (!rule) return "is absent";
    if ({ ...job, ...rule }.allow_failure) return "may fail";
    return rule.when === "manual" ? "waits" : "holds";
  };

  expect([roleWith({}), roleWith({ MINO_FAIL_ON: "major" })]).toEqual([plain, asGate]);
});

test.each([
  ["GH_HOST", "acme/tools@v1.2.3", "- uses: acme/tools@v1.2.3\n"],
  ["GH_HOST", `${REMOTE}/acme/mino.git`, "- uses: acme/mino@main\n"],
  ["GITLAB_HOST", "https://git.example/a/b/mino.git@v1", " https://git.example/a/b/mino.git v1\n"],
  ["GH_HOST", "https://github.com/acme/mino/tree/next", "- uses: acme/mino@next\n"],
  ["GITLAB_HOST", "https://git.example/a/mino.git/", " https://git.example/a/mino.git main\n"],
  ["GITEA_HOST", "acme/mino", " https://github.com/acme/mino.git main\n"],
])("with the remote in %s, --from %s leaves no placeholder", async (variable, from, line) => {
  const { written, read } = await init(variable, {}, ["--from", from]);

  expect(read(written[0])).toContain(line);
  expect(read(written[0])).not.toContain("YOUR-ORG");
});

test.each([
  ["acme", "as acme/mino"],
  ["acme/mino@$(id)", "as acme/mino"],
  ["git.example/acme/mino", "as acme/mino"],
  ["https://git.example/acme/mino", "cannot run an Action from https://git.example"],
])("--from %s is refused, and nothing is written", async (from, message) => {
  const { code, stderr, cwd } = await init("GH_HOST", {}, ["--from", from]);

  expect([code, stderr, existsSync(join(cwd, ".agents"))]).toEqual([
    2,
    expect.stringContaining(message),
    false,
  ]);
});

test("with nobody to ask where Mino is, init writes no pipeline, and says how to get one", async () => {
  const { code, stdout, written } = await init("GH_HOST", {}, []);

  expect([code, written]).toEqual([0, []]);
  expect(stdout).toContain("Wrote .agents/bench.yml");
  expect(stdout).toMatch(new RegExp(`^${GITHUB} is not written.* --from`, "m"));
});
