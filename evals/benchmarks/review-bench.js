// Runs Mino on ReviewBench. With RB_OUT set, it is instead the agent that the benchmark starts in a container.
import { join } from "node:path";
import { openaiModel } from "mino-sdk";
import { z } from "zod";
import {
  commentsOf,
  commitId,
  main,
  readCommandLine,
  readJson,
  repositoryName,
  reviewAll,
  reviewPull,
  run,
  say,
  writeJson,
  writeResults,
} from "./reviews.js";

const MANIFESTS = { test: "corpus/test/test.json", full: "corpus/manifest.json" };

const entryShape = z.object({
  repo: z.string(),
  nwo: repositoryName,
  pr_number: z.coerce.number().int().positive(),
  base: commitId,
  head: commitId,
  title: z.string().nullish(),
  body: z.string().nullish(),
});

function toPull({ nwo, pr_number, base, head, title, body }) {
  const mirror = nwo.replace("/", "_");
  return {
    name: `${mirror}_${pr_number}-${head.slice(0, 8)}`,
    repository: nwo,
    // The benchmark keeps a mirror of each project, since a project may lose a commit.
    urls: [`https://github.com/review-bench/${mirror}.git`, `https://github.com/${nwo}.git`],
    base,
    head,
    description: [title, body].filter(Boolean).join("\n\n"),
  };
}

function toFindingsFile({ repo, pr_number, base, head }, result, agent = "mino") {
  const { inputTokens, outputTokens, cachedTokens, cost } = result.usage;
  return {
    pr: { repo, pr_number, base, head },
    agent,
    findings: commentsOf(result).map(({ path, text, ...lines }) => ({
      file: path,
      ...lines,
      message: text,
      producer: agent,
    })),
    usage: {
      prompt_tokens: inputTokens,
      completion_tokens: outputTokens,
      total_tokens: inputTokens + outputTokens,
      cached_tokens: cachedTokens,
      cost_usd: cost,
      time_in_ms: result.seconds && result.seconds * 1000,
    },
  };
}

async function reviewInContainer({ env }) {
  const { RB_CONFIG_MODEL: name = env.MINO_MODEL, RB_CONFIG_EFFORT: effort } = env;
  if (!name) throw new Error("Name the model in RB_CONFIG_MODEL.");
  // The benchmark checks that each setting shows in the output.
  say(`model=${name} effort=${effort ?? "default"}`);
  const entry = entryShape.parse({
    ...(await readJson(env.RB_PR_JSON)),
    base: env.RB_BASE,
    head: env.RB_HEAD,
  });
  const model = openaiModel({ model: name, effort, baseURL: env.RB_MODEL_BASE_URL || undefined });
  const result = await reviewPull(toPull(entry), { cwd: env.RB_REPO ?? "/work/repo", model });
  for (const line of [...result.notes, ...result.problems]) say(line);
  // A failure is tried again, but one that lasts voids the whole run. So a second partial review is handed in.
  if (result.status === "partial" && Number(env.RB_ATTEMPT ?? 1) === 1)
    throw new Error("The review is partial.");
  await writeJson(env.RB_OUT, toFindingsFile(entry, result, env.RB_AGENT));
}

async function reviewAndJudge() {
  const { flags, clone, forScorer } = await readCommandLine(
    {
      set: z.enum(Object.keys(MANIFESTS)).default("test"),
      judge: z
        .string()
        .regex(/^[^/]+\/./, "Expected PROVIDER/MODEL")
        .default("anthropic/claude-sonnet-5"),
    },
    "node_modules",
    "Name a clone of review-bench/ReviewBench, in which npm ci has been run.",
  );
  const entries = z
    .array(entryShape)
    .parse(await readJson(join(clone, MANIFESTS[flags.set])))
    .slice(0, flags.limit);
  const pulls = entries.map(toPull);
  const results = await reviewAll(pulls, flags);
  const findings = join(flags.out, "findings");
  await writeResults(
    findings,
    pulls.map(({ name }, index) => [name, toFindingsFile(entries[index], results[index])]),
  );

  const [provider, ...model] = flags.judge.split("/");
  const judge = ["--provider", provider, "--model", model.join("/")];
  const paths = [
    "--candidate",
    findings,
    "--output",
    join(flags.out, "scoring/results.json"),
    "--repo-dir",
    join(flags.out, "judge-clones"),
  ];
  await run("npm", ["run", "judge", "--", ...judge, ...paths, ...forScorer], { cwd: clone });
}

await main(() => (process.env.RB_OUT ? reviewInContainer(process) : reviewAndJudge()));
