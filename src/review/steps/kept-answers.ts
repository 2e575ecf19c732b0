// Keeps each finished task's answers until its review is over, so that a review which was cut short is not paid for twice.
import { createHash } from "node:crypto";
import { appendFileSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { lineOf } from "../../git/output.js";
import { DAY_MS } from "../../sdk/changes/history.js";
import { tryLock } from "../../sdk/log/lock.js";
import { parseJson } from "../../util/json.js";
import { attempt, modifiedAt, namesIn } from "../../util/paths.js";
import type { OpenChange } from "../open.js";
import { roleHash } from "./fingerprints.js";

const KEPT_MS = 7 * DAY_MS;

/** `submitted` has every typed answer in order, since a later one may hold only what was refused. */
const entry = z.object({ key: z.string(), text: z.string(), submitted: z.array(z.unknown()) });

export type KeptAnswers = Awaited<ReturnType<typeof openKeptAnswers>>;

const hashOf = (...facts: unknown[]) => createHash("sha256").update(JSON.stringify(facts)).digest("hex");

/** Returns undefined without `persist`, or while another review of the same code is running. */
export async function openKeptAnswers(review: OpenChange) {
  const { settings, repository, checkout, change, session } = review;
  if (!settings.persist) return undefined;
  const folder = join(settings.home, "reviews");
  const tree = await lineOf(checkout.store.git(["rev-parse", `${checkout.commit}^{tree}`]));
  const name = hashOf(repository.top, change.mergeBase, tree);
  const lock = await tryLock(folder, `${name}.lock`).catch(() => undefined);
  if (!lock) return undefined;
  // These files only save tokens, so no failure to use one stops a review.
  const remove = (path: string) => attempt(() => rmSync(path));
  for (const other of namesIn(folder))
    if (modifiedAt(join(folder, other)) < Date.now() - KEPT_MS) remove(join(folder, other));
  const file = join(folder, `${name}.jsonl`);
  const lines = attempt(() => readFileSync(file, "utf8").split("\n")) ?? [];
  const earlier = lines.flatMap((line) => entry.safeParse(parseJson(line)).data ?? []);
  return {
    /** A task is the same only with the same words, role and model. */
    async forTask(agent: string, words: string) {
      const role = session.agents.find(({ name }) => name === agent);
      const key = hashOf(role && (await roleHash(review, role)), words);
      // A kill may have torn the last line, so each starts with its own line break.
      const keep = (text: string, submitted: unknown[]) =>
        attempt(() => appendFileSync(file, `\n${JSON.stringify({ key, text, submitted })}`, { mode: 0o600 }));
      return { earlier: earlier.findLast((each) => each.key === key), keep };
    },
    clear: () => remove(file),
    [Symbol.asyncDispose]: () => lock[Symbol.asyncDispose](),
  };
}
