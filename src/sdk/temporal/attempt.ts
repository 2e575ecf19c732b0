import { messageOf } from "../../util/errors.js";
import { toZod } from "../../util/json-schema.js";
import { isolate } from "../checkout/isolated.js";
import { MinoError } from "../core/errors.js";
import { sandboxSettings } from "../sandbox/options.js";
import { openSession } from "../session/open.js";
import type { SessionOptions } from "../session/types.js";
import { createScratch, removeScratch } from "../workspace/scratch.js";
import type { Assignment } from "./batch.js";
import { fetchCommit } from "./fetch.js";
import { CANCELLED, failure, type Result } from "./results.js";

/** Runs a task in a fresh checkout, which is gone afterwards. Never rejects: a failure is the result's status. */
export async function attempt(
  assignment: Assignment,
  options: SessionOptions & { home: string; persist: boolean },
  signal: AbortSignal,
): Promise<Result> {
  const { task, agent, commit, output } = assignment;
  const { home, persist } = options;
  let result: Result | undefined;
  try {
    const root = await createScratch();
    await using _scratch = { [Symbol.asyncDispose]: () => removeScratch(root) };
    const repository = await fetchCommit(assignment, root, signal);
    await using checkout = await isolate(
      repository,
      { root, home, persist },
      sandboxSettings.parse(options.sandbox),
      { commit },
    );
    await using session = await openSession(options, checkout.workspace);
    const typed = output && { output: toZod(output) };
    const batch = await session.spawn([{ task, agent }], { signal, ...typed });
    [result] = batch.results as [Result];
    // A task that failed may still have done work worth keeping.
    return signal.aborted && result.status !== "completed"
      ? result
      : { ...result, patch: await checkout.patch() };
  } catch (error) {
    const done = result ?? { agent };
    if (signal.aborted) return failure(done, "cancelled", CANCELLED);
    return failure(done, error instanceof MinoError ? error.code : "agent_unavailable", messageOf(error));
  }
}
