// Chooses which of the user's git settings every command gets. None holds a secret or names a program.
import { hash } from "node:crypto";
import { join } from "node:path";
import { type Config, configText, ruleFiles } from "../../git/config.js";
import { isWithin, realPathOf } from "../../util/paths.js";
import { readRegular } from "./open.js";
import type { Mount, Plan } from "./plan.js";

const PASSED_ON = [/^core\.(autocrlf|eol|safecrlf|whitespace|commentchar)$/, /^remote\.[\w.-]+\.fetch$/];

/** Of a branch's upstream, these pass in both directions. A remote that is given as a URL does not. */
export const isUpstream = (key: string, value: string) =>
  /^branch\.\S+\.(remote [\w.-]+|merge refs\/\S+)$/.test(`${key} ${value}`) && !/\s/.test(key);

/** The settings for the repository at `top`, and the mounts of the files that they name. */
export function commonSettings(plan: Plan, top: string, { settings: all }: Config) {
  const settings = all.filter(
    ([key, value]) => isUpstream(key, value) || PASSED_ON.some((keys) => keys.test(key)),
  );
  // Without the user's own ignore file, `git add -A` would stage their private files, and `git clean` delete them.
  const mounts = ruleFiles(all, top).flatMap(({ key, name, path }): Mount[] => {
    // A link in the project may be a command's.
    const content = readRegular(isWithin(plan.cwd, path) ? path : (realPathOf(path) ?? path));
    if (!content || plan.closed.some((closed) => isWithin(closed.path, path))) return [];
    const target = `/.git-${name}-${hash("sha256", top).slice(0, 8)}`;
    settings.push([key, target]);
    return [{ kind: "copy", content, target }];
  });
  return { settings, mounts };
}

/** Adds those settings to the clean configuration that the plan shows. */
export function withGitSettings(plan: Plan, top: string, config: Config): Plan {
  const { settings, mounts: rules } = commonSettings(plan, top, config);
  const file = join(realPathOf(config.common) ?? config.common, "config");
  const mounts = plan.mounts.map((mount) =>
    mount.kind === "copy" && mount.target === file
      ? { ...mount, content: Buffer.from(`${mount.content}${configText(settings)}`) }
      : mount,
  );
  return { ...plan, mounts: [...mounts, ...rules] };
}
