// Reviews a public benchmark's pull requests. Each review is saved, so a run that has stopped can go on.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { parseArgs, promisify, stripVTControlCharacters } from "node:util";
import { addUsage, checkSandbox, createBudget, openaiModel } from "mino-sdk";
import { review } from "mino-sdk/review";
import { z } from "zod";

/** These become parts of paths, URLs and git's arguments. */
export const repositoryName = z.string().regex(/^\w[\w-]*\/[\w.-]+$/);
export const commitId = z.string().regex(/^[0-9a-f]{40}$/);

/** After this many in a row, the key or the network is at fault, and more clones would be wasted. */
const MAX_FAILURES = 5;
const NO_USAGE = { inputTokens: 0, cachedTokens: 0, outputTokens: 0 };
const count = z.coerce.number().int().positive();

const commonFlags = {
  out: z.string("Name a folder for this run").transform((path) => resolve(path)),
  model: z.string("Name the model that reviews"),
  effort: z.string().optional(),
  "max-cost": z.coerce.number().positive().optional(),
  limit: count.optional(),
  jobs: count.default(4),
};

/** Runs a script's work, and ends a failure with its message alone. */
export async function main(work) {
  try {
    await work();
  } catch (error) {
    say(error instanceof z.ZodError ? z.prettifyError(error) : error.message);
    process.exitCode = 1;
  }
}

/** Returns the flags, the benchmark's clone, which must hold `mark`, and the words after `--`. */
export async function readCommandLine(ownFlags, mark, advice) {
  const shape = { ...commonFlags, ...ownFlags };
  const options = Object.fromEntries(Object.keys(shape).map((name) => [name, { type: "string" }]));
  const { values, positionals } = parseArgs({
    options: { ...options, "score-anyway": { type: "boolean" } },
    allowPositionals: true,
  });
  const [clone, ...forScorer] = positionals;
  if (!clone || !existsSync(join(clone, mark))) throw new Error(advice);
  const flags = { ...values, ...z.object(shape).parse({ model: process.env.MINO_MODEL, ...values }) };
  await claimFolder(flags);
  return { flags, clone: resolve(clone), forScorer };
}

/** The code is a stranger's, and the answers are public. So its commands get no network and no later commit. */
export async function reviewPull({ base, head, description }, options) {
  const result = await review({ ...options, base, head, description, untrusted: true, install: false });
  if (result.status === "partial" && result.reviewed.length === 0)
    throw new Error(result.problems.join("\n"));
  return result;
}

/** A scorer may take a comment with no line to match any in its file, so that gets the first. */
export function commentsOf({ findings }) {
  return findings.map(({ path, line, startLine, title, body }) => ({
    path,
    start_line: startLine ?? line ?? 1,
    end_line: line ?? 1,
    text: `${title}\n\n${body}`,
  }));
}

/**
 * Each pull request is `{ name, repository, urls, base, head, description }`. Resolves with a `{ findings, usage,
 * seconds }` for each. A scorer leaves out what has no result, so one that failed counts as finding nothing.
 */
export async function reviewAll(pulls, flags) {
  const model = openaiModel({ model: flags.model, effort: flags.effort });
  if (flags["max-cost"] && !model.price)
    throw new Error(`--max-cost needs a price, and none is known for ${model.name}.`);
  const budget = createBudget({ cost: flags["max-cost"] });
  const sandbox = await checkSandbox();
  if (!sandbox.available) say(`No role can run commands. ${sandbox.reason}`);

  const results = new Map();
  let failuresInARow = 0;
  // One repository's pull requests share a clone, so they take turns.
  const repositories = new Set(pulls.map(({ repository }) => repository)).values();
  const work = async () => {
    for (const repository of repositories) {
      const cwd = join(flags.out, "clones", repository.replace("/", "_"));
      for (const pull of pulls.filter((each) => each.repository === repository)) {
        if (failuresInARow >= MAX_FAILURES && !flags["score-anyway"]) break;
        try {
          const result = await reviewOnce(pull, flags.out, { cwd, model, budget });
          results.set(pull, result);
          failuresInARow = 0;
          say(
            `[${results.size}/${pulls.length}] ${pull.name}: ${result.status}, findings: ${result.findings.length}`,
          );
        } catch (error) {
          failuresInARow++;
          say(`${pull.name} failed: ${error.message}`);
        }
      }
      await rm(cwd, { recursive: true, force: true });
    }
  };
  await Promise.all(Array.from({ length: Math.min(flags.jobs, pulls.length) }, work));

  const done = [...results.values()];
  const [failed, partial] = [
    pulls.length - done.length,
    done.filter(({ status }) => status === "partial").length,
  ];
  const { inputTokens, outputTokens, cost } = done.map(({ usage }) => usage).reduce(addUsage, NO_USAGE);
  const spent = `${inputTokens} tokens in, ${outputTokens} out${cost ? `, $${cost.toFixed(2)}` : ""}`;
  say(`${done.length - partial} completed, ${partial} partial, ${failed} not reviewed. ${spent}.`);
  if (failed + partial > 0 && !flags["score-anyway"])
    throw new Error(
      "Nothing was scored. Run this again to go on, or add --score-anyway to score what was found.",
    );
  return pulls.map((pull) => results.get(pull) ?? { findings: [], usage: NO_USAGE, seconds: 0 });
}

/** A figure must not mix the reviews of two models, and a run replaces files in its folder. */
async function claimFolder({ out, model, effort }) {
  const file = join(out, "model.json");
  await mkdir(out, { recursive: true });
  if (!existsSync(file) && (await readdir(out)).length > 0)
    throw new Error(`${out} is not empty. Give --out a new folder.`);
  const mine = JSON.stringify({ model, effort });
  const theirs = existsSync(file) ? JSON.stringify(await readJson(file)) : mine;
  if (theirs !== mine) throw new Error(`${out} holds a run with ${theirs}. Give --out another folder.`);
  await writeJson(file, { model, effort });
}

/** A completed review is not paid for again, and a partial one goes on with what it has not seen. */
async function reviewOnce(pull, out, options) {
  const file = join(out, "reviews", `${pull.name}.json`);
  const previous = existsSync(file) ? await readJson(file) : undefined;
  if (previous?.status === "completed") return previous;
  options.budget.throwIfSpent();
  await checkOut(pull, options.cwd);
  const start = performance.now();
  const result = await reviewPull(pull, { ...options, previous });
  const seconds = (previous?.seconds ?? 0) + Math.round(performance.now() - start) / 1000;
  const saved = { ...result, seconds, usage: addUsage(previous?.usage ?? NO_USAGE, result.usage) };
  await writeJson(file, saved);
  return saved;
}

/** Fetches from the first URL that has both commits. Only the files of these two are downloaded. */
async function checkOut({ urls, base, head }, cwd) {
  const env = { ...process.env, GIT_TERMINAL_PROMPT: "0", GIT_LFS_SKIP_SMUDGE: "1" };
  const git = (...args) => promisify(execFile)("git", args, { cwd, env });
  await mkdir(cwd, { recursive: true });
  await git("init", "--quiet");
  for (const url of urls) {
    try {
      await git("config", "remote.origin.url", url);
      await git("fetch", "--quiet", "--no-tags", "--filter=blob:none", "origin", base, head);
      for (const commit of [base, head]) await git("checkout", "--quiet", "--force", "--detach", commit);
      return;
    } catch (error) {
      if (url === urls.at(-1)) throw error;
    }
  }
}

/** Runs one of the benchmark's own programs, which prints for itself. */
export async function run(program, args, options) {
  const [code] = await once(spawn(program, args, { ...options, stdio: "inherit" }), "exit");
  if (code !== 0)
    throw new Error(
      `${[program, ...args.slice(0, 2)].join(" ")} failed. Any reviews are kept, so mend that and run this again.`,
    );
}

/** Replaces a folder's files, since a scorer would also count those of an earlier, longer run. */
export async function writeResults(folder, results) {
  await rm(folder, { recursive: true, force: true });
  for (const [name, result] of results) await writeJson(join(folder, `${name}.json`), result);
}

export async function readJson(file) {
  const text = await readFile(file, "utf8");
  try {
    return JSON.parse(text.trimStart());
  } catch (error) {
    throw new Error(`${file} is not JSON. ${error.message}`);
  }
}

export async function writeJson(file, value) {
  await mkdir(dirname(file), { recursive: true });
  await writeFile(`${file}.part`, `${JSON.stringify(value, null, 2)}\n`);
  await rename(`${file}.part`, file);
}

export const say = (text) => console.error(stripVTControlCharacters(text).replace(/[^\P{Cc}\n]/gu, " "));
