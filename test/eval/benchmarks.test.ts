// The benchmarks here are made up in the real ones' formats, and their scorers only print what they were given.
import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { checkSandbox } from "mino-sdk";
import { expect, test } from "vitest";
import { modelEnv } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";
import { needs } from "../support/needs.js";
import { commit, git, project, repository } from "../support/project.js";
import { SHIPPED } from "./support.js";

const sandboxed = needs("a Linux sandbox", process.platform === "linux" && (await checkSandbox()).available);

const BUG = "double() { echo $(($1 + 2)); }";
const TEXT = "Adds two\n\nIt should multiply.";

/** Git finds the project in a folder in place of GitHub, and may use no other protocol. */
function upstream() {
  const cwd = repository({ "lib.sh": "# Sums.\n" });
  git(cwd, "checkout", "-b", "topic");
  const head = commit(cwd, { "lib.sh": `# Sums.\n${BUG}\n` });
  const later = commit(cwd, { "answer.sh": "echo The later fix\n" });
  git(cwd, "checkout", "main");
  const base = commit(cwd, { "other.sh": "echo Not in the pull request\n" });
  git(cwd, "config", "uploadpack.allowFilter", "true");
  git(cwd, "config", "uploadpack.allowAnySHA1InWant", "true");
  const config = `[url "file://${cwd}"]\ninsteadOf = https://github.com/acme/sums.git\n[url "file://${cwd}/absent/"]\ninsteadOf = https://github.com/\n`;
  const env = { GIT_CONFIG_GLOBAL: join(project({ config }), "config"), GIT_ALLOW_PROTOCOL: "file" };
  const entry = { repo: "https://github.com/acme/sums", nwo: "acme/sums", pr_number: 7, base, head };
  return { cwd, env, later, entry: { ...entry, title: "Doubling", body: null } };
}

/** The reviewer finds the defect, after it has run `command`. Any other role confirms. */
function reviewer(command?) {
  const usage = { inputTokens: 1000, outputTokens: 100 };
  const call = (tool, input) => ({ calls: [{ tool, input }], usage });
  return modelServer(({ messages }) => {
    if (!messages[0].text.includes('Subagent role "reviewer"'))
      return call("submit_result", { verdict: "confirmed", evidence: "Read it." });
    if (command && messages.length === 1) return call("bash", { command });
    const [title, body] = TEXT.split("\n\n");
    return call("submit_result", {
      findings: [{ path: "lib.sh", line: 2, quote: BUG, severity: "major", title, body }],
    });
  });
}

function adapter(name, args, env) {
  const script = join(SHIPPED, "benchmarks", `${name}.js`);
  return new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) =>
    execFile(
      process.execPath,
      [script, ...args],
      { env: { ...process.env, ...env } },
      (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );
}

const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));

const reviewBench = (entries) =>
  project({
    "corpus/test/test.json": JSON.stringify(entries),
    "package.json": JSON.stringify({ scripts: { judge: "echo Judged" } }),
    "node_modules/.keep": "",
  });

const findingsFile = ({ repo, pr_number, base, head }, agent) => ({
  pr: { repo, pr_number, base, head },
  agent,
  findings: [{ file: "lib.sh", start_line: 2, end_line: 2, message: TEXT, producer: agent }],
  usage: expect.objectContaining({ prompt_tokens: expect.any(Number) }),
});

test("in ReviewBench's container, the agent writes the contract's file, and none if the model fails", async () => {
  const { cwd, entry } = upstream();
  const [server, refusing] = [await reviewer(), await modelServer(() => ({ status: 401 }))];
  const folder = project({ "pr.json": JSON.stringify(entry) });
  const env = {
    RB_REPO: cwd,
    RB_BASE: entry.base,
    RB_HEAD: entry.head,
    RB_AGENT: "our-name",
    RB_PR_JSON: join(folder, "pr.json"),
    RB_OUT: join(folder, "findings.json"),
    RB_CONFIG_MODEL: "scripted",
  };

  const failed = await adapter("review-bench", [], {
    ...env,
    RB_MODEL_BASE_URL: refusing.url,
    RB_ATTEMPT: "2",
  });
  expect([failed.code, existsSync(env.RB_OUT)]).toEqual([1, false]);
  const { code, stderr } = await adapter("review-bench", [], { ...env, RB_MODEL_BASE_URL: server.url });

  expect([code, stderr]).toEqual([0, expect.stringContaining("model=scripted")]);
  expect(readJson(env.RB_OUT)).toEqual(findingsFile(entry, "our-name"));
  expect(JSON.stringify(server.requests)).toContain("Doubling");
  expect(JSON.stringify(server.requests)).not.toContain("Not in the pull request");
});

test("a pull request that fails is never left out of a score, and no review is paid for twice", async () => {
  const { env, entry } = upstream();
  const lost = { ...entry, pr_number: 8, head: "1".repeat(40) };
  const [clone, out, server] = [reviewBench([lost, entry]), project(), await reviewer()];
  const run = (...args) =>
    adapter("review-bench", [clone, "--out", out, ...args], { ...env, ...modelEnv(server) });

  const first = await run();
  const requests = server.requests.length;
  const second = await run("--score-anyway", "--judge", "gateway/a/b", "--", "--concurrency", "2");
  const [mixed, foreign] = [await run("--model", "another"), await run("--out", clone)];

  expect(first).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("1 completed, 0 partial, 1 not reviewed"),
  });
  expect(second.stdout).toMatch(
    /^Judged --provider gateway --model a\/b --candidate \S+\/findings .* --concurrency 2$/m,
  );
  const files = readdirSync(join(out, "findings")).map((name) => readJson(out, "findings", name));
  expect(files).toEqual([findingsFile(entry, "mino"), { ...findingsFile(lost, "mino"), findings: [] }]);
  expect([second.code, server.requests.length]).toEqual([0, requests]);
  expect([mixed.code, mixed.stderr]).toEqual([1, expect.stringContaining("Give --out another folder")]);
  expect([foreign.code, foreign.stderr]).toEqual([1, expect.stringContaining("is not empty")]);
});

test("a review that the budget cut short is not scored, and goes on in the next run", async () => {
  const { env, entry } = upstream();
  const [clone, out, server] = [reviewBench([entry]), project(), await reviewer()];
  // The scripted model takes a name that has a price.
  const run = (...args) =>
    adapter("review-bench", [clone, "--out", out, "--model", "gpt-4o", ...args], {
      ...env,
      ...modelEnv(server),
    });

  const [first, second] = [await run("--max-cost", "0.001"), await run()];

  expect([first.code, first.stdout, second.code]).toEqual([1, "", 0]);
  const [name] = readdirSync(join(out, "findings"));
  expect(readJson(out, "findings", name)).toEqual(findingsFile(entry, "mino"));
  expect(readJson(out, "reviews", name).findings[0].verified).toBe(true);
});

test.runIf(sandboxed)("a reviewer's commands see neither a later pull request nor the answers", async () => {
  const { env, entry, later } = upstream();
  const clone = reviewBench([{ ...entry, pr_number: 8, head: later }, entry]);
  const server = await reviewer(
    `git cat-file --batch-all-objects --batch | grep -ac 'The later'; cat ${clone}/package.json`,
  );

  await adapter("review-bench", [clone, "--out", project()], { ...env, ...modelEnv(server) });

  const outputs = server.requests.flatMap(({ messages }) => (messages.length === 3 ? messages[2].text : []));
  expect(outputs).toEqual([
    expect.stringMatching(/^1\n.*No such file/m),
    expect.stringMatching(/^0\n.*No such file/m),
  ]);
});

test.runIf(needs("python3"))(
  "AACR-Bench's scorer gets a result for each sample, and always a real judge",
  async () => {
    const { env, entry } = upstream();
    const sample = {
      instance_id: "acme__sums@1234567",
      repo: entry.nwo,
      base_commit: entry.base,
      head_commit: entry.head,
    };
    const clone = project({
      "samples.jsonl": `${JSON.stringify({ ...sample, reference_comments: [{ path: "lib.sh", text: "The label" }] })}\n`,
      "evaluation/converters/aacr_bench.py": "import shutil, sys\nshutil.copy(sys.argv[2], sys.argv[-1])\n",
      "evaluation/pipeline.py": "import os, sys\nprint(os.environ['JUDGE_USE_MOCK'], *sys.argv[1:])\n",
    });
    const [out, server] = [project(), await reviewer()];
    const args = [clone, "--out", out, "--samples", join(clone, "samples.jsonl")];
    const run = (more) =>
      adapter("aacr-bench", args, {
        ...env,
        ...modelEnv(server),
        JUDGE_MODEL: "judge",
        JUDGE_USE_MOCK: "true",
        ...more,
      });

    const refused = await run({ JUDGE_API_KEY: "" });
    expect([refused.code, refused.stderr, server.requests]).toEqual([
      1,
      expect.stringContaining("JUDGE_API_KEY"),
      [],
    ]);
    const { stdout } = await run({ JUDGE_API_KEY: "made-up" });

    expect(stdout).toBe(
      `false run --stage eval --reviewer ocr --dataset ${out}/samples.jsonl --results-dir ${out}/results\n`,
    );
    expect(readJson(out, "results", `${sample.instance_id}.json`).review).toEqual({
      comments: [{ path: "lib.sh", start_line: 2, end_line: 2, content: TEXT }],
      summary: { input_tokens: 1000 * server.requests.length, output_tokens: 100 * server.requests.length },
    });
    expect(JSON.stringify(server.requests)).not.toContain("The label");
  },
);
