// The settings and hooks that a command gets only if it writes to git, and which of its own settings are kept.
import { readlinkSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { type Config, pathFrom, type Setting } from "../../../git/config.js";
import { fieldsOf } from "../../../git/output.js";
import { attempt, entriesIn, isWithin, isWithinAny, realPathOf, statsOf } from "../../../util/paths.js";
import { scan } from "../../workspace/closed/scan.js";
import { isUpstream } from "../../workspace/git-settings.js";
import { readRegular } from "../../workspace/open.js";
import type { Mount, PathEntry, Plan } from "../../workspace/plan.js";
import type { PrivateCopy } from "./private-copy.js";
import type { Repository } from "./repositories.js";

const PASSED_ON = [
  /^(user|author|committer)\.(name|email)$/,
  /^(commit\.(gpgsign|cleanup)|tag\.(gpgsign|forcesignannotated)|core\.hookspath|branch\.autosetupmerge)$/,
  /^(merge\.(ff|conflictstyle|log|autostash)|rebase\.(autostash|autosquash|updaterefs))$/,
];

const FIXED = {
  // Nobody can type, so a prepared message is taken as it is.
  "core.editor": "true",
  // The keys are outside the sandbox. Signing fails, so that no commit is left unsigned unnoticed.
  "gpg.program": "false",
  // Without this, a sparse checkout would stop skipping the protected files.
  "sparse.expectfilesoutsideofpatterns": "true",
  "gc.auto": "0",
  "maintenance.auto": "false",
};

export function settingsForWriting({ settings: all }: Config): Setting[] {
  const settings = [
    ...all.filter(([key]) => PASSED_ON.some((keys) => keys.test(key))),
    ...Object.entries(FIXED),
  ];
  for (const [variable, value] of Object.entries(process.env)) {
    const [, role, part] = /^GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL)$/.exec(variable) ?? [];
    if (role && value) settings.push([`${role}.${part}`, value]);
  }
  for (const [key] of all) {
    // A filter that is required and missing fails. Without it, a file meant for LFS or git-crypt would be stored as it is.
    if (/^filter\..+\.(clean|process)$/.test(key)) settings.push([key.replace(/\w+$/, "required"), "true"]);
    // With no URL at all, `git fetch` would do nothing and succeed.
    if (/^remote\.[\w.-]+\.url$/.test(key)) settings.push([key, "/hidden-by-the-sandbox"]);
  }
  return settings;
}

/** Hooks among the project's files show already. A link there may be a command's, and is not followed on the host. */
export function hookMounts({ top, common }: Repository, project: string, { settings }: Config): Mount[] {
  const hooks = pathFrom(top, new Map(settings).get("core.hookspath") ?? join(common, "hooks"));
  const place = resolve(dirname(hooks), attempt(() => readlinkSync(hooks)) ?? hooks);
  const showsAlready = (path: string) => isWithin(project, path) && path !== join(common, "hooks");
  const source = !showsAlready(hooks) && (showsAlready(place) ? place : realPathOf(hooks));
  if (!source || entriesIn(source).length === 0) return [];
  return [{ kind: showsAlready(place) ? "link" : "read", source, target: hooks }];
}

/** The protected files beside hooks that lie outside what the plan has searched, such as the user's global ones. */
export async function closedAmong(
  [hooks]: Mount[],
  plan: Plan,
  signal: AbortSignal = new AbortController().signal,
): Promise<PathEntry[]> {
  if (hooks?.kind !== "read") return [];
  const { source, target } = hooks;
  if (source === target && isWithinAny(plan.searched, source)) return [];
  const { closed, repositories } = await scan(plan.cwd, [source], [], signal);
  for (const path of repositories) if (statsOf(path)?.isDirectory()) closed.set(path, "folder");
  return [...closed].flatMap(([path, kind]) =>
    isWithin(source, path) ? { path: join(target, relative(source, path)), kind } : [],
  );
}

/** Keeps only the changes of a branch's upstream, and returns the keys of the others. `given` is the text that the command got. */
export async function keepUpstreams(
  { repository, common, host }: PrivateCopy,
  given: string,
): Promise<string[]> {
  const written = readRegular(join(common, "config"))?.toString() ?? given;
  if (written === given) return [];
  const read = async (file: string, input?: string) => {
    const fields = fieldsOf(
      await host.git(["config", "--file", file, "--no-includes", "--list", "-z"], { input }),
    );
    return new Map(fields.map((field) => [field.replace(/\n.*/s, ""), field.replace(/^[^\n]*\n?/, "")]));
  };
  const file = join(repository.common, "config");
  const [before, after, users] = await Promise.all([read("-", given), read("-", written), read(file)]);
  const dropped: string[] = [];
  for (const key of new Set([...before.keys(), ...after.keys()])) {
    const value = after.get(key);
    if (value === before.get(key)) continue;
    // Git would take any other name for a folder, and run that repository's hooks.
    const isKnown =
      value === undefined || key.endsWith(".merge") || value === "." || users.has(`remote.${value}.url`);
    if (!isKnown || !isUpstream(key, value ?? before.get(key) ?? "")) dropped.push(key);
    else if (value !== undefined)
      await host.git(["config", "--file", file, "--replace-all", "--", key, value]);
    else if (users.has(key)) await host.git(["config", "--file", file, "--unset-all", "--", key]);
  }
  return dropped;
}
