import { existsSync } from "node:fs";
import { join } from "node:path";
import { treeEntries } from "../../git/output.js";
import { portOf, type Service } from "../../sdk/workspace/service-options.js";
import { namesIn } from "../../util/paths.js";
import { isInstalled } from "../missing-toolchains.js";
import type { OpenChange } from "../open.js";

const PROGRAMS =
  "node npm pnpm yarn bun deno python3 pip uv poetry pytest cargo go java mvn gradle cc make cmake ruby bundle php dotnet";
const MAX_NAMES = 20;

/** Says what can run in this review and what was left out, so that no role spends requests on finding out. */
export async function describeEnvironment(review: OpenChange): Promise<string[]> {
  const { whyNoCommands, revisions, settings, repository } = review;
  if (whyNoCommands) return [`No command or script can run, because ${whyNoCommands}.`];
  const programs = PROGRAMS.split(" ").filter(isInstalled);
  const { kept, leftOut } = await revisions.site.dependencies();
  const { hosts } = settings.sandbox;
  const { services = [], start, test } = revisions.file;
  const done = [...revisions.steps.map(({ command }) => command), ...(start ? [start] : [])];
  const runners = [...kept.keys()]
    .flatMap((folder) => [`${folder}/bin/python`, `${folder}/.bin/`])
    .filter((path) => existsSync(join(repository.top, path)));
  const submodules = await emptySubmodules(review);
  return [
    revisions.site.showsAtRepositoryPath &&
      "Your copy is mounted at the real project's path, so that installed packages work. The real files are out of reach.",
    "$MINO_BASE_DIR holds the files from before the change, with no installed packages or build output.",
    `On PATH: ${programs.join(", ") || "no usual toolchain"}.`,
    `Installed packages and build output, which may be from another revision: ${listFirstPaths([...kept.keys()])}.`,
    runners.length > 0 &&
      `Run code and tests with these, which have the project's packages: ${listFirstPaths(runners)}.`,
    submodules.length > 0 &&
      `Submodules that are empty, and cannot be fetched: ${listFirstPaths(submodules)}.`,
    `Ignored files that are left out: ${listFirstPaths(leftOut.filter((path) => !path.endsWith("__pycache__")))}.`,
    done.length > 0
      ? `Run already, before any command or script:\n${done.map(indented).join("\n")}`
      : "Nothing has been installed or built for this revision.",
    services.length > 0 &&
      `Running already, and new for each task and each run of a script: ${services.map(describeService).join(", ")}.`,
    test && `The project runs its tests with this, where "$@" is test files:\n${indented(test)}`,
    hosts.length > 0 ? `The network reaches only ${hosts.join(", ")}.` : "There is no network.",
  ].filter((line) => typeof line === "string");
}

async function emptySubmodules({ checkout: { store, commit, files } }: OpenChange): Promise<string[]> {
  if (!existsSync(join(files.root, ".gitmodules"))) return [];
  return treeEntries(await store.git(["ls-tree", "-r", "-z", commit]))
    .filter(({ type, path }) => type === "commit" && namesIn(join(files.root, path)).length === 0)
    .map(({ path }) => path);
}

/** A model copies a command as it sees it, so nothing in it is escaped. */
const indented = (command: string) => command.replace(/^/gm, "    ");

const describeService = (service: Service) =>
  `${typeof service === "string" ? service : JSON.stringify(service.run)} on 127.0.0.1:${portOf(service)}`;

function listFirstPaths(paths: string[]): string {
  const names = paths.slice(0, MAX_NAMES).map((path) => JSON.stringify(path));
  return (
    (names.join(", ") || "none") + (paths.length > MAX_NAMES ? ` and ${paths.length - MAX_NAMES} more` : "")
  );
}
