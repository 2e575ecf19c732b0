// Chooses which of the user's git settings a command that writes gets. None holds a secret or names a program.
import { readlinkSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fieldsOf } from "../../../git/output.js";
import { git } from "../../../git/run.js";
import { attempt, isWithin, realPathOf } from "../../../util/paths.js";
import { cleanConfig, entriesIn } from "../../workspace/closed/git-secrets.js";
import { readRegular } from "../../workspace/open.js";
import type { Mount } from "../../workspace/plan.js";
import type { Repository } from "./repositories.js";

const PASSED_ON = [
  /^(user|author|committer)\.(name|email)$/,
  /^core\.(autocrlf|eol|safecrlf|whitespace|commentchar)$/,
  /^(commit\.(gpgsign|cleanup)|tag\.(gpgsign|forcesignannotated))$/,
  /^(merge\.(ff|conflictstyle|log|autostash)|rebase\.(autostash|autosquash|updaterefs))$/,
  /^remote\.[\w.-]+\.fetch$/,
];

const FIXED = {
  // Nobody can type, so a prepared message is taken as it is.
  "core.editor": "true",
  // The keys are outside the sandbox. Signing fails, so that no commit is left unsigned unnoticed.
  "gpg.program": "false",
  // This would write to the configuration.
  "branch.autosetupmerge": "false",
  "gc.auto": "0",
  "maintenance.auto": "false",
};

/** Returns the read-only mounts that hold the configuration, the user's own rules for files, and the hooks. */
export async function settingsMounts(
  { top, gitDir, common }: Repository,
  project: string,
  signal?: AbortSignal,
) {
  const listing = await git(["config", "--list", "--show-scope", "-z"], {
    cwd: top,
    env: { GIT_DIR: gitDir },
    signal,
  });
  const fields = fieldsOf(listing);
  const all = fields.flatMap((field, index): [string, string][] => {
    const [, key = "", value = "true"] = /^([^\n]*)(?:\n(.*))?/s.exec(field) ?? [];
    // Every other field is a scope. That of Mino's own options is "command".
    return index % 2 === 1 && fields[index - 1] !== "command" ? [[key, value]] : [];
  });
  const pathIn = (key: string) => new Map(all).get(key)?.replace(/^~(?=\/)/, () => homedir());
  const settings = [
    ...all.filter(([key]) => PASSED_ON.some((keys) => keys.test(key))),
    ...Object.entries(FIXED),
  ];
  for (const [variable, value] of Object.entries(process.env)) {
    const [, role, part] = /^GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL)$/.exec(variable) ?? [];
    if (role && value) settings.push([`${role}.${part}`, value]);
  }
  // A filter that is required and missing fails. Without it, a file meant for LFS or git-crypt would be stored as it is.
  for (const [key] of all)
    if (/^filter\..+\.(clean|process)$/.test(key)) settings.push([key.replace(/\w+$/, "required"), "true"]);

  const mounts: Mount[] = [];
  const addFile = (name: string, content: Buffer) =>
    mounts.push({ kind: "copy", content, target: join(common, name) });
  for (const [key, name] of Object.entries({
    "core.excludesfile": "ignore",
    "core.attributesfile": "attributes",
  })) {
    const path = resolve(
      top,
      pathIn(key) ?? join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git", name),
    );
    // A link in the project may be a command's.
    const content = readRegular(isWithin(project, path) ? path : (realPathOf(path) ?? path));
    if (!content) continue;
    addFile(`user-${name}`, content);
    settings.push([key, join(common, `user-${name}`)]);
  }

  const named = pathIn("core.hookspath");
  const hooks = resolve(top, named ?? join(common, "hooks"));
  if (named !== undefined) settings.push(["core.hookspath", named]);
  // Hooks among the project's files show already. A link there may be a command's, and is not followed on the host.
  const place = resolve(dirname(hooks), attempt(() => readlinkSync(hooks)) ?? hooks);
  const showsAlready = (path: string) => isWithin(project, path) && path !== join(common, "hooks");
  const source = !showsAlready(hooks) && (showsAlready(place) ? place : realPathOf(hooks));
  if (source && entriesIn(source).length > 0)
    mounts.push({ kind: showsAlready(place) ? "link" : "read", source, target: hooks });

  const base = cleanConfig(readRegular(join(common, "config")) ?? Buffer.alloc(0));
  addFile("config", Buffer.from(`${base}${settings.map(asSection).join("")}`));
  return mounts;
}

function asSection([key, value]: [string, string]): string {
  const quoted = (text: string) => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const [, section, subsection, name] = /^([^.]+)(?:\.(.*))?\.([^.]+)$/.exec(key) ?? [];
  return `[${section}${subsection ? ` ${quoted(subsection)}` : ""}]\n${name} = ${quoted(value)}\n`;
}
