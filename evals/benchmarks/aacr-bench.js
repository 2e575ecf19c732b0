// Runs Mino on AACR-Bench, between the benchmark's own converter and its own scorer.
import { readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { z } from "zod";
import {
  commentsOf,
  commitId,
  main,
  readCommandLine,
  repositoryName,
  reviewAll,
  run,
  writeResults,
} from "./reviews.js";

const sampleShape = z.object({
  instance_id: z.string().regex(/^\w[\w.@-]*$/),
  repo: repositoryName,
  base_commit: commitId,
  head_commit: commitId,
});

/** The scorer knows three reviewers' formats, and has none for others. This is OpenCodeReview's. */
function toResultFile(result) {
  return {
    duration_seconds: result.seconds,
    review: {
      comments: commentsOf(result).map(({ text, ...place }) => ({ ...place, content: text })),
      summary: { input_tokens: result.usage.inputTokens, output_tokens: result.usage.outputTokens },
    },
  };
}

await main(async () => {
  const { flags, clone, forScorer } = await readCommandLine(
    { samples: z.string().optional() },
    "evaluation/pipeline.py",
    "Name a clone of alibaba/aacr-bench that has evaluation/pipeline.py.",
  );
  // With no key, the scorer would compare the comments' letters, and still print a figure.
  if (!process.env.JUDGE_API_KEY || !process.env.JUDGE_MODEL)
    throw new Error(
      "Set JUDGE_API_KEY and JUDGE_MODEL, and for a service other than OpenAI, JUDGE_BASE_URL.",
    );
  const env = { ...process.env, JUDGE_USE_MOCK: "false" };
  const python = (...args) => run("python3", ["-m", ...args], { cwd: join(clone, "evaluation"), env });

  const dataset = join(flags.out, "samples.jsonl");
  const input = flags.samples ? ["--input", resolve(flags.samples)] : [];
  const limit = flags.limit ? ["--limit", `${flags.limit}`] : [];
  // The converter shuffles, and a run that goes on must get the same samples.
  await python("converters.aacr_bench", ...input, ...limit, "--seed", "0", "--output", dataset);
  const lines = (await readFile(dataset, "utf8")).split("\n").filter((line) => line.trim());
  const pulls = lines.map((line) => {
    const {
      instance_id: name,
      repo,
      base_commit: base,
      head_commit: head,
    } = sampleShape.parse(JSON.parse(line));
    return { name, repository: repo, urls: [`https://github.com/${repo}.git`], base, head };
  });
  if (pulls.length === 0)
    throw new Error("The converter found no sample. Give --samples a positive_samples.json.");

  const results = await reviewAll(pulls, flags);
  const folder = join(flags.out, "results");
  await writeResults(
    folder,
    pulls.map(({ name }, index) => [name, toResultFile(results[index])]),
  );
  await python(
    "pipeline",
    "run",
    "--stage",
    "eval",
    "--reviewer",
    "ocr",
    "--dataset",
    dataset,
    "--results-dir",
    folder,
    ...forScorer,
  );
});
