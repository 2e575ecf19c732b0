// Tells whether a script failed for want of something that its bench, a private copy of the project, left out.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, posix } from "node:path";
import { lineOrNone, treeEntries } from "../../git/output.js";
import { variableNames } from "../../sdk/workspace/environment.js";
import { awaitAll } from "../../util/await-all.js";
import { once } from "../../util/once.js";
import { isWithin, isWithinAny, parentsOf } from "../../util/paths.js";
import type { CheckedOutChange } from "../check-out.js";
import { isManifest } from "../diff/file-kinds.js";
import { changedLines } from "../diff/read.js";
import { isInstalled } from "../missing-toolchains.js";
import type { EditedFiles } from "./edited-files.js";
import { type Missing, missingIn } from "./missing.js";
import { runOnEdited, runScript, runWithEdits, type ScriptRun } from "./run-script.js";
import { findStaleOutput } from "./stale-output.js";

const MAX_NAMES = 50;
const SYSTEM_PATH = /^\/(etc|usr|opt|var|run|srv|mnt|nix|Library)\//;
const SERVICE_PORTS = ["3306", "5432", "5672", "6379", "9092", "9200", "11211", "27017"];

/** From here on, the system picks a port for a server that asks for any. */
const FIRST_PICKED_PORT = 32768;

/** Where a script sends errors away from its output, as `2>&1 | grep` does. */
const HIDES_ERRORS = /(?<=\s)2>>? ?(&1|"[^"\s]*"|[\w/.$-]+)|&(?=>)|(?<=\|)&/g;
const STARTS_SERVER = /listen|\bbind\b|serve|[^&>|]&(?![&>])/i;

// What a line of code does, in any language.
const IMPORTS =
  /(?<!\.)\b(import|(require|include)(_relative|_once)?)\b|\bfrom ["']|(^|[;&|])\s*(use|from|source|\.)\s/;
const NEEDS_PROGRAM =
  /(?:command -v |(?:^|if|[!;&|(])\s*which |(?:which|LookPath|spawn(?:Sync)?|exec(?:File|Sync|FileSync|\.Command)|subprocess\.\w+|Command::new)\(\[?["'])(\w[\w+-]*)[\s"');>]/;
const OPENS = /join|open|read|path|load|exists/i;
const CONNECTS = /\b(curl|wget|fetch|urlopen|requests\.\w+|https?\.[gG]et)\b.*?\/\/([\w.-]+)/;
const VARIABLE = /(?:\$\{?|env\w*(?:\.get|::var)?\W{1,3})([A-Z_][A-Z\d_]+)/gi;

const withoutExtension = (path: string) => path.slice(0, path.length - posix.extname(path).length);
const code = (name: string) => `\`${name}\``;

/** A run of the script, on the head with these edits. */
export type Side = { files: EditedFiles; run: ScriptRun & { ownSetUp?: boolean } };

/** A gap is given as a phrase, such as "the program `jq`, which the bench lacks". */
export class BenchGaps {
  /** What `findStale` has taken off the bench. */
  #removed: string[] = [];

  constructor(
    private readonly experiment: { review: CheckedOutChange; finding: { path: string }; script: string },
  ) {}

  /** The gap that made the script fail on the `failing` side, if there is one. */
  async find(failing: Side, passing?: Side): Promise<string | undefined> {
    const { review, script } = this.experiment;
    const gap =
      (await this.#inOutput(failing.run, passing?.run)) ??
      (passing && (await this.#inCode(failing, passing)));
    const showingErrors = script.replace(HIDES_ERRORS, "");
    if (gap || showingErrors === script) return gap;
    const rerun = ({ files }: Side, onHead: ScriptRun["ended"]) =>
      files.size > 0
        ? runOnEdited(review, files, showingErrors, onHead)
        : runScript(review.revisions, review.revisions.head, showingErrors);
    const [failed, passed] = await awaitAll([rerun(failing, "passed"), passing && rerun(passing, "failed")]);
    return this.#inOutput(failed, passed);
  }

  /** Says why there is no proof, if the script needs something of the user's that may be out of date. */
  async findStale(bad: Side, good: Side): Promise<string | undefined> {
    const { review, finding, script } = this.experiment;
    const stale = await findStaleOutput(review, finding.path, bad.files);
    const [first] = stale;
    if (!first) return undefined;
    this.#removed = stale.map(({ path }) => path);
    const without = this.#removed.map((path) => [path, null] as const);
    const showingErrors = script.replace(HIDES_ERRORS, "");
    const run = ({ files, run }: Side, removed = without) =>
      runWithEdits(review, new Map([...removed, ...files]), showingErrors, run.ownSetUp ?? false);
    const [before, failing, passing] = await awaitAll([
      showingErrors === script ? bad.run : run(bad, []),
      run(bad),
      run(good),
    ]);
    // The script must fail as it did before, and not for want of what was removed.
    const isSameFailure = failing.ended === "failed" && !saysSomethingNew(failing, [before, passing]);
    if (isSameFailure && passing.ended === "passed" && !(await this.#inCode(bad, good))) return undefined;
    const output = failing.wholeOutput + passing.wholeOutput;
    const { path, input } =
      stale.find(({ path }) => output.includes(withoutExtension(posix.basename(path)))) ?? first;
    return path === input
      ? `The script needs the submodule ${code(path)}, whose uncommitted edits a bench lacks. Commit them.`
      : `The script needs ${code(path)}, which git ignores and which may be out of date, since ${code(input)} has changed. Make it again: in the script, in the project, or with \`build\` in .agents/bench.yml.`;
  }

  /** Looks at what a failing run printed, and what the sandbox denied it. What a `passing` run shares is no cause. */
  async #inOutput(failing: ScriptRun, passing?: ScriptRun): Promise<string | undefined> {
    const { top } = this.experiment.review.repository;
    const said = missingIn(failing.wholeOutput).filter(
      ({ message }) => !passing?.wholeOutput.includes(message),
    );
    for (const missing of said.slice(0, MAX_NAMES)) {
      const gap = await this.#explain(missing, passing !== undefined);
      if (gap) return gap;
    }
    const { hosts = [], paths = [] } = failing.denied ?? {};
    for (const { host, isRefused } of hosts) {
      const isHarmless = passing?.denied?.hosts.some((other) => other.host === host);
      if (!isHarmless && !(isRefused && this.#isOwnServer(host))) return unreachable(host);
    }
    const closed = paths.find((path) => !passing?.denied?.paths.includes(path));
    return closed && `${code(closed.replace(`${top}/`, ""))}, which the sandbox keeps closed`;
  }

  /** Code may swallow its error. So this looks for what the `failing` files use, and the `passing` ones do not name. */
  async #inCode(failing: Side, passing: Side): Promise<string | undefined> {
    const textOf = async ({ files }: Side, path: string) =>
      files.has(path)
        ? (files.get(path)?.content.toString() ?? "")
        : (await this.experiment.review.change.linesOf(path)).join("\n");
    for (const path of [...failing.files.keys(), ...passing.files.keys()]) {
      const cured = await textOf(passing, path);
      const kept = new Set(cured.split(/\r?\n|\r$/));
      const dropped = (await textOf(failing, path)).split(/\r?\n|\r$/).filter((line) => !kept.has(line));
      for (const line of dropped) {
        const gap = await this.#usedBy(line.slice(0, 1000), (name) => !cured.includes(name));
        if (gap) return gap;
      }
    }
    return undefined;
  }

  async #usedBy(line: string, isDropped: (name: string) => boolean): Promise<string | undefined> {
    const host = CONNECTS.exec(line)?.[2];
    if (host && isDropped(host) && this.experiment.review.settings.sandbox.hosts.length === 0)
      return unreachable(host);
    const program = NEEDS_PROGRAM.exec(line)?.[1];
    if (program && isDropped(program) && !isInstalled(program))
      return lacking(`the program ${code(program)}`);
    const variable = [...line.matchAll(VARIABLE)].find(
      ([, name = ""]) => isDropped(name) && this.#isWithheld(name),
    );
    if (variable) return `the variable ${code(variable[1] ?? "")}, which commands do not get`;
    const imports = IMPORTS.test(line);
    const names = line.replace(/\$\{?\w+\}?/g, " ").match(/[\w@./-]*\w/g) ?? [];
    for (const name of names.filter(isDropped)) {
      if (imports && this.#isAddedPackage(name))
        return `the package ${code(name)}, which this change adds and no set-up installs`;
      if (!imports && !/\/|\.\w/.test(name) && !OPENS.test(line)) continue;
      const path = name.replace(/^\//, "");
      // An import may write the path a/b as a.b.
      const paths = imports ? [path, path.replace(/\b\.\b/g, "/")] : [path];
      const gap = await this.#leftOut(paths, imports && /[./]/.test(name));
      if (gap) return gap;
    }
    return undefined;
  }

  async #explain({ kind, name, message }: Missing, passes: boolean): Promise<string | undefined> {
    const { review, script } = this.experiment;
    const { change, repository } = review;
    switch (kind) {
      case "access":
        return "to write where the sandbox allows only reading";
      case "host":
        return /refused|Failed to connect/i.test(message) && this.#isOwnServer(name)
          ? undefined
          : unreachable(name);
      case "program": {
        // A shell says the same of a function that the change removed.
        const lines = [...change.files.values()].flatMap(changedLines);
        const wasFunction = lines.some(({ text }) =>
          /^\s*(?:function ([\w.-]+)|([\w.-]+) ?\(\))/.exec(text)?.slice(1).includes(name),
        );
        return wasFunction ? undefined : lacking(`the program ${code(name)}`);
      }
      case "package": {
        const paths = [name, name.replaceAll(".", "/")];
        if (await this.#isOwnModule(paths)) return this.#leftOut(paths, true);
        return (
          (await this.#leftOut(paths, false)) ??
          `${name ? code(name) : "a package"}, which is not installed on the bench`
        );
      }
      case "file": {
        const isInside = !name.startsWith("/") || isWithin(repository.top, name);
        const path = name.startsWith("/") ? posix.relative(repository.top, name) : name;
        // An ignored file that the script names, and passes without being given, is one that it builds.
        if (isInside) return this.#leftOut([path], !(passes && script.includes(posix.basename(path))));
        return SYSTEM_PATH.test(name) || isWithin(homedir(), name) ? lacking(code(name)) : undefined;
      }
    }
  }

  /** Whether a refused `address` is a server that the script starts, so that the refusal may be the defect itself. */
  #isOwnServer(address: string): boolean {
    const { review, script } = this.experiment;
    if (!STARTS_SERVER.test(script)) return false;
    const port = /\d+$/.exec(address)?.[0];
    if (port && SERVICE_PORTS.includes(port)) return false;
    if (port) return script.includes(port) || Number(port) >= FIRST_PICKED_PORT;
    // With no port to go by, the change itself must not be what connects.
    const lines = [...review.change.files.values()].flatMap(changedLines);
    return !lines.some(({ text }) => /localhost|127\.0|connect|client|url|:\/\//i.test(text));
  }

  /**
   * The submodule, ignored file or LFS file that one of `names` leads to. With `evenIfAbsent`, an ignored file counts
   * although the user has not generated it either.
   */
  async #leftOut(names: string[], evenIfAbsent: boolean): Promise<string | undefined> {
    // A relative name may start from the folder of the file under test, or from any above it.
    const { path: tested } = this.experiment.finding;
    const { revisions, checkout, change, repository } = this.experiment.review;
    const [{ kept, leftOut }, setUp, { submodules, files }] = await Promise.all([
      revisions.site.dependencies(),
      revisions.head.setUp(),
      this.#tree(),
    ]);
    const paths = names
      .flatMap((name) => parentsOf(tested).map((folder) => posix.join(folder, name)))
      .filter((path) => !/^\.\.?(\/|$)|\0/.test(path));
    for (const path of paths.filter((path) => files.has(path))) {
      const [first] = await change.linesOf(path);
      if (first?.startsWith("version https://git-lfs."))
        return `${code(path)}, of which a bench has only the Git LFS pointer`;
    }
    const isOnBench = (path: string) =>
      files.has(path) ||
      (isWithinAny(submodules, path) && existsSync(join(checkout.files.root, path))) ||
      [setUp.installed, setUp.built].some((layer) => layer && existsSync(join(layer.written, path))) ||
      ([path, ...parentsOf(path)].some((above) => kept.has(above)) && existsSync(join(repository.top, path)));
    const withExtension = (path: string) => [path, path + posix.extname(tested)];
    // The name may start from the folder of another file, so the end of a path is enough.
    const tails = names.map((name) => name.replace(/^(\.\.?\/)+/, ""));
    const covers = (entry: string) =>
      paths.some((path) => isWithin(entry, path) || path === withoutExtension(entry)) ||
      tails.some(
        (tail) =>
          tail.includes("/") &&
          (`/${withoutExtension(entry)}`.endsWith(`/${withoutExtension(tail)}`) ||
            tail.startsWith(`${posix.basename(entry)}/`)),
      );
    const removed = this.#removed.find(covers);
    if (removed) return lacking(code(removed));
    if (paths.flatMap(withExtension).some(isOnBench)) return undefined;
    const submodule = submodules.find(covers);
    if (submodule) return `a file of the submodule ${code(submodule)}, which the bench lacks`;
    const input = paths
      .flatMap(withExtension)
      .map((path) => `./${path}\0`)
      .join("");
    const asked =
      evenIfAbsent &&
      input &&
      (await lineOrNone(checkout.files.git(["check-ignore", "--no-index", "-z", "--stdin"], { input })));
    const ignored = leftOut.find(covers) ?? (asked ? asked.split("\0")[0]?.slice(2) : undefined);
    return ignored && `${code(ignored)}, which git ignores and the bench lacks`;
  }

  /** Whether the project has the module's folder, or had the module itself before the change. */
  async #isOwnModule(paths: string[]): Promise<boolean> {
    const before = [...this.experiment.review.change.files.values()].map(({ oldPath }) => `/${oldPath}`);
    const all = [...before, ...[...(await this.#tree()).files].map((file) => `/${file}`)];
    return paths.some(
      (path) =>
        before.some((old) => [old, withoutExtension(old)].some((each) => each.endsWith(`/${path}`))) ||
        (path.includes("/") && all.some((file) => posix.dirname(file).endsWith(`/${posix.dirname(path)}`))),
    );
  }

  #isAddedPackage(name: string): boolean {
    const { change, revisions } = this.experiment.review;
    if (revisions.installsPackages || IMPORTS.test(name)) return false;
    const manifests = [...change.files.values()].filter(({ path }) => isManifest(path));
    const added = manifests.flatMap(changedLines).filter(({ sign }) => sign === "+");
    return added.some(({ text }) => text.match(/[\w@./-]+/g)?.includes(name));
  }

  #isWithheld(name: string): boolean {
    return (
      name in process.env &&
      !["PWD", "OLDPWD", "SHLVL", "SHELL"].includes(name) &&
      !variableNames(this.experiment.review.revisions.sandbox).includes(name)
    );
  }

  readonly #tree = once(async () => {
    const { store, commit } = this.experiment.review.checkout;
    const entries = treeEntries(await store.git(["ls-tree", "-r", "-z", commit]));
    const pathsOf = (type: string) => entries.flatMap((entry) => (entry.type === type ? entry.path : []));
    return { files: new Set(pathsOf("blob")), submodules: pathsOf("commit") };
  });
}

/** Whether a run prints a word that none of the `others` does. Times, ids and temporary paths differ anyway. */
function saysSomethingNew(run: ScriptRun, others: ScriptRun[]): boolean {
  const wordsOf = ({ wholeOutput }: ScriptRun) =>
    wholeOutput.replace(/\/tmp\/\S*/g, "").match(/\b[a-z_]{3,}\b/gi) ?? [];
  const known = new Set(others.flatMap(wordsOf));
  return wordsOf(run).some((word) => !known.has(word));
}

const lacking = (thing: string) => `${thing}, which the bench lacks`;
const unreachable = (host: string) => `${host ? code(host) : "a host"}, which the sandbox does not reach`;
