import { type Checkout, storeRevision, writeOut } from "../sdk/bench/checkout.js";
import { confineGit } from "../sdk/changes/confined-git.js";
import { openRepository, type Repository } from "../sdk/changes/repository.js";
import { MinoError } from "../sdk/core/errors.js";
import { awaitAll } from "../util/await-all.js";
import { messageOf } from "../util/errors.js";
import { readBenchFile } from "./bench/file.js";
import { Revisions } from "./bench/revisions.js";
import { findBase } from "./diff/base.js";
import { type Change, readChange } from "./diff/change.js";
import type { BenchSettings, ReviewSettings } from "./options.js";

/** A change in a throw-away checkout, with the benches on which commands run. It takes no model. */
export interface CheckedOutChange {
  settings: BenchSettings;
  repository: Repository;
  checkout: Checkout;
  change: Change;
  revisions: Revisions;
  /** Where roles, skills, context files and bench.yml are read: never in a head that is a commit. */
  catalogRoot: string;
}

const MEND_THE_BASE =
  "This is the file as the base has it, so mend it there. Until then, review with --no-commands or commands: false.";

type Settings = BenchSettings &
  Partial<Pick<ReviewSettings, "base" | "staged" | "exclude" | "commands" | "roots">>;

export async function withCheckedOutChange<T>(
  settings: Settings,
  work: (change: CheckedOutChange) => Promise<T>,
) {
  const { cwd = process.cwd(), head, staged, home, exclude = [], commands = true, roots, signal } = settings;
  await using confinement = roots && (await confineGit(roots, cwd, signal));
  // Git names files from the top, so that is the project wherever a review starts.
  const repository = { ...(await openRepository(cwd, signal, confinement)), prefix: "" };
  const found = await findBase(repository, { base: settings.base ?? (staged ? "HEAD" : undefined), head });
  await using stored = await storeRevision(
    repository,
    { home },
    {
      commit: head,
      staged,
      withholdHiddenEdits: true,
      withholdSubmodules: settings.untrusted,
      withholdOtherCommits: settings.untrusted && commands,
    },
  );
  const base = found ?? stored.emptyParent ?? stored.commit;
  const [change, checkout, baseFiles] = await awaitAll([
    readChange(repository, stored, { base, exclude }),
    writeOut(repository, stored),
    head ? stored.store.extract(base, "base") : undefined,
  ]);
  const catalogRoot = baseFiles?.root ?? repository.top;
  const explain = (error: unknown) => {
    throw head ? new MinoError("invalid_input", `${messageOf(error)} ${MEND_THE_BASE}`) : error;
  };
  const file = commands ? (settings.bench ?? (await readBenchFile(catalogRoot).catch(explain))) : undefined;
  await using revisions = new Revisions(repository, checkout, change.mergeBase, settings, file);
  // Which objects commands see is settled now, so that a later edit of the user's `.git` adds none.
  await revisions.site.objectMounts();
  return await work({ settings, repository, checkout, change, revisions, catalogRoot });
}
