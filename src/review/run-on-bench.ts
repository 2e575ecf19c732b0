import { lineOrNone } from "../git/output.js";
import { checkOptions } from "../sdk/check.js";
import { checkOut } from "../sdk/checkout/checkout.js";
import { fetchFiles, openRepository } from "../sdk/checkout/repository.js";
import { checkSandbox } from "../sdk/sandbox/check.js";
import { findBase } from "./diff/change.js";
import { type BenchOptions, benchOptions } from "./options.js";
import { Revisions } from "./proof/revisions.js";

/** Runs one command at the repository's top, as a proof's script would run. `exitCode` is null if it timed out. */
export async function runOnBench(
  command: string,
  options: BenchOptions & { head?: string; timeoutSeconds?: number },
) {
  const settings = checkOptions(
    benchOptions,
    { ...options, limits: { commandSeconds: options.timeoutSeconds } },
    "runOnBench",
  );
  const sandbox = await checkSandbox();
  if (!sandbox.available) throw new Error(sandbox.reason);
  const repository = {
    ...(await openRepository(settings.cwd ?? process.cwd(), settings.signal)),
    prefix: "",
  };
  const project = { root: repository.top, home: settings.home, persist: false };
  await using checkout = await checkOut(repository, project, { commit: settings.head });
  const base = await findBase(repository).catch(() => undefined);
  const mergeBase = base && (await lineOrNone(checkout.store.git(["merge-base", base, checkout.commit])));
  if (mergeBase) await fetchFiles(repository, mergeBase);
  const revisions = new Revisions(repository, checkout, mergeBase, settings);
  const { exitCode, output } = await revisions.run(revisions.head, command);
  const { leftOut } = await revisions.site.dependencies();
  const hint = `These ignored files were left out, and --readable lets one in: ${leftOut.slice(0, 20).join(", ")}.`;
  return {
    exitCode,
    output,
    notes: [...revisions.notes, ...(exitCode !== 0 && leftOut.length > 0 ? [hint] : [])],
  };
}
