// Reads the user's git configuration, as their own git would.
import type { Stats } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { stampOf, statsOf } from "../util/paths.js";
import { RecentMap } from "../util/recent-map.js";
import { unlessGitFails } from "./output.js";
import { git } from "./run.js";

export type Setting = [key: string, value: string];

export interface Config {
  /** The git folder that all worktrees share. */
  common: string;
  /** Of two with one key, the later counts. */
  settings: Setting[];
  /** The files that it includes, which need not exist. */
  included: string[];
  /** The files whose change could change it. */
  sources: string[];
}

const remembered = new RecentMap<string, Config & { stamp: string }>(64);

/** Starting git for every command would be slow, so its answer is kept until a file that it read has changed. */
export async function configOf(top: string, signal?: AbortSignal): Promise<Config> {
  const known = remembered.get(top);
  if (known && known.stamp === stampOfAll(known.sources)) return known;
  const config = await unlessGitFails(readConfig(top, signal));
  if (config) remembered.set(top, { ...config, stamp: stampOfAll(config.sources) });
  // Where git is missing, or cannot read its configuration, what was closed before stays closed.
  return config ?? known ?? { common: join(top, ".git"), settings: [], included: [], sources: [] };
}

export async function readConfig(top: string, signal?: AbortSignal): Promise<Config> {
  const ask = async (...args: string[]) => (await git(args, { cwd: top, signal })).toString();
  const [own = "", shared = ""] = (await ask("rev-parse", "--git-dir", "--git-common-dir")).split("\n");
  const settings: Setting[] = [];
  const included: string[] = [];
  const sources = new Set([
    ...["HEAD", "config.worktree"].map((name) => resolve(top, own, name)),
    ...[".gitconfig", ".config/git/config"].map((name) => join(homedir(), name)),
  ]);
  const listing = await ask("config", "--list", "--show-origin", "-z");
  for (const [, origin = "", key = "", value = "true"] of listing.matchAll(
    /file:([^\0]*)\0([^\0\n]*)(?:\n([^\0]*))?\0/g,
  )) {
    const source = resolve(top, origin);
    sources.add(source);
    settings.push([key, value]);
    if (value && /^include(if\..*)?\.path$/.test(key)) included.push(pathFrom(dirname(source), value));
  }
  return { common: resolve(top, shared), settings, included, sources: [...sources, ...included] };
}

/** Git reads `~/` in a setting as the user's home. */
export const pathFrom = (base: string, path: string) => resolve(base, path.replace(/^~(?=\/)/, homedir));

const RULE_FILES = { "core.excludesfile": "ignore", "core.attributesfile": "attributes" };

/** The user's own rules for every repository: each file's setting, its usual name, and where it is. */
export function ruleFiles(settings: Setting[], base?: string) {
  const usualFolder = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git");
  return Object.entries(RULE_FILES).map(([key, name]) => {
    const path = new Map(settings).get(key) ?? join(usualFolder, name);
    return { key, name, path: pathFrom(base ?? usualFolder, path) };
  });
}

/** The text of a configuration file. */
export function configText(settings: Setting[]): string {
  const quoted = (text: string) => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const sections = settings.map(([key, value]) => {
    const [, section, subsection, name] = /^([^.]+)(?:\.(.*))?\.([^.]+)$/s.exec(key) ?? [];
    return `[${section}${subsection ? ` ${quoted(subsection)}` : ""}]\n${name} = ${quoted(value)}\n`;
  });
  return sections.join("");
}

/** An empty file says no more than a missing one. */
const stampOfOne = (stats?: Stats) => stampOf(stats?.size ? stats : undefined);
const stampOfAll = (files: string[]) => files.map(statsOf).map(stampOfOne).join();
