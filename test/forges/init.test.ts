import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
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
  ["GITLAB_HOST", { ".gitlab-ci.yml": "\uFEFFinclude: a.yml\r\n" }, GITLAB, "to the list under include:"],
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
  const goesOn = (CI_OPEN_MERGE_REQUESTS) => {
    const env = { PATH: process.env.PATH, CI_PROJECT_PATH: "acme/shop", CI_OPEN_MERGE_REQUESTS };
    return spawnSync("sh", ["-c", `${job.script[0]}; exit 7`], { env }).status === 7;
  };

  expect(job).toMatchObject({ stage: ".post", needs: [], allow_failure: true, interruptible: true });
  expect([job.inherit, others]).toEqual([{ default: ["tags"] }, {}]);
  expect(["", "up/shop!9,acme/shop!7", "up/acme/shop!7"].map(goesOn)).toEqual([true, true, false]);
});

test.each([
  ["GH_HOST", "acme/tools@v1.2.3", "- uses: acme/tools@v1.2.3\n"],
  ["GH_HOST", `${REMOTE}/acme/mino.git`, "- uses: acme/mino@main\n"],
  ["GITLAB_HOST", "https://git.example/a/b/mino.git@v1", " https://git.example/a/b/mino.git v1\n"],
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
