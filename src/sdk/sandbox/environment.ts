import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname } from "node:path";
import { userHome } from "./folders.js";
import { expand } from "./toolchains/expand.js";
import { column } from "./toolchains/table.js";

type Variables = Readonly<Record<string, string>>;

const INHERITED = ["PATH", "LANG", "TMPDIR", "SYSTEMROOT"];

/** All that a child process learns of Mino's own environment. */
export function minimalEnvironment(): Variables {
  const inherited = INHERITED.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : []));
  return { ...Object.fromEntries(inherited), HOME: homedir(), TERM: "dumb", GIT_OPTIONAL_LOCKS: "0" };
}

/** Points programs at the folders that the sandbox gives them. */
export function confinedEnvironment(home: string, temp: string, cache: string): Variables {
  const caches = { XDG_CACHE_HOME: cache, npm_config_cache: `${cache}/npm` };
  // A version manager's shims and links are out of sight.
  const PATH = `${process.env.PATH || "/usr/bin:/bin"}:${dirname(process.execPath)}`;
  return { ...minimalEnvironment(), ...toolchainVariables(home), PATH, HOME: home, TMPDIR: temp, ...caches };
}

/** Those that the user has set, and those that lead to an installation which is not under `home`. */
function toolchainVariables(home: string): Variables {
  const realHome = userHome();
  const entries = column("variables").flatMap((name) => {
    if (process.env[name]) return [[name, process.env[name]]];
    const path = expand(`$${name}`, realHome, process.env);
    return path && path !== expand(`$${name}`, home, {}) && existsSync(path) ? [[name, path]] : [];
  });
  return Object.fromEntries(entries);
}

export function variableNames(added: Variables, confined: boolean): string[] {
  // On macOS, a command's home is a temporary folder.
  const home = process.platform === "darwin" ? "" : userHome();
  return Object.keys({
    ...(confined ? confinedEnvironment(home, "", "") : minimalEnvironment()),
    ...added,
  }).sort();
}
