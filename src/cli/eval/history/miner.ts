// Decides which commits become review cases. A fix says that it is one, and its tests fail without its code.
// Its case is "blamed" if one earlier commit wrote all that it mended, which is then reviewed, and otherwise
// "reversed": the fix itself is undone. A "clean" case is a commit whose lines nobody has had to change since.
import type { Git } from "../../../git/run.js";
import { isIntact, type Line, mendedLines, originsOf, touchedLines } from "./blame.js";
import { type Commit, pathsOf, type SortedChange } from "./commits.js";
import { commitTree, partOf } from "./repository.js";

export interface MinedCase {
  kind: "blamed" | "reversed" | "clean";
  commit: string;
  /** For a reversed fix, the files whose change is undone. */
  reverse?: string[];
  defects: { fix: Commit; lines: Line[] }[];
}

export type TestOutcome = "pass" | "fail" | "time out" | "cannot be set up";

interface MinerOptions {
  git: Git;
  head: string;
  saysFix(commit: Commit): boolean;
  read(commit: string): Promise<SortedChange>;
  runTests(commit: string, files: string[]): Promise<TestOutcome>;
}

export class Miner {
  /** Holds the cases by their names. */
  readonly cases = new Map<string, MinedCase>();
  /** These commits fail their tests or wrote a line that a fix touched, so none is taken as clean. */
  readonly #involved = new Set<string>();
  /** These commits are a fix that has a case, or came with a merge that is one. */
  readonly #taken = new Set<string>();

  constructor(private readonly options: MinerOptions) {}

  /** Returns nothing if the commit does not say that it is a fix, or does not change both code and tests. */
  async tryFix(fix: Commit): Promise<{ name: string } | { reason: string; passes?: boolean } | undefined> {
    const { git, saysFix, read, runTests } = this.options;
    if (this.#taken.has(fix.id) || !saysFix(fix)) return undefined;
    const change = await read(fix.id);
    const files = change.testsToRun;
    if (change.code.length === 0 || change.tests.every(({ status }) => status === "D")) return undefined;
    if (touchedLines(change.code).length === 0) return { reason: "it changes no line of existing code" };
    const withCode = await runTests(fix.id, files);
    if (withCode === "fail") this.#involved.add(fix.id);
    if (withCode !== "pass") return { reason: `its tests ${withCode} with its code`, passes: false };
    const testsAlone = await commitTree(git, await partOf(git, fix.id, pathsOf(change.rest)), `${fix.id}^`);
    const without = await runTests(testsAlone, files);
    if (without !== "fail") return { reason: `its tests ${without} without its code`, passes: true };
    return { name: await this.#addFix(fix, change) };
  }

  /** Returns the case's name, if the commit changes code that nobody has changed since. */
  async tryClean({ id }: Commit): Promise<string | undefined> {
    const { git, head, read } = this.options;
    if (this.#involved.has(id) || this.#taken.has(id) || !(await this.#hasOneParent(id))) return undefined;
    if (!(await isIntact(git, head, id, (await read(id)).code))) return undefined;
    return this.#add({ kind: "clean", commit: id, defects: [] });
  }

  async #addFix(fix: Commit, { code }: SortedChange): Promise<string> {
    const { git } = this.options;
    const touched = touchedLines(code);
    const brought = await git(["rev-list", `${fix.id}^..${fix.id}`, "--"]);
    for (const id of brought.toString().split("\n")) this.#taken.add(id);
    for (const { commit } of await originsOf(git, `${fix.id}^`, touched)) this.#involved.add(commit);
    const origins = await originsOf(git, `${fix.id}^`, mendedLines(code));
    const [commit, ...others] = new Set(origins.map((origin) => origin.commit));
    if (commit && others.length === 0 && (await this.#hasOneParent(commit)))
      return this.#add({ kind: "blamed", commit, defects: [{ fix, lines: origins }] });
    const defects = [{ fix, lines: touched }];
    return this.#add({ kind: "reversed", commit: fix.id, reverse: pathsOf(code), defects });
  }

  async #hasOneParent(commit: string): Promise<boolean> {
    const ids = await this.options.git(["rev-list", "--parents", "--max-count=1", commit, "--"]);
    return ids.toString().split(" ").length === 2;
  }

  /** Fixes of one commit share its case, or finding one's defect would count as false in the other's. */
  #add(mined: MinedCase): string {
    const name = `${mined.kind}-${mined.commit.slice(0, 10)}`;
    this.cases.set(name, { ...mined, defects: [...(this.cases.get(name)?.defects ?? []), ...mined.defects] });
    return name;
  }
}
