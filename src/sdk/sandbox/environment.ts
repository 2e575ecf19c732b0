import { homedir } from "node:os";
import { dirname } from "node:path";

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
  return { ...minimalEnvironment(), PATH, HOME: home, TMPDIR: temp, ...caches };
}

export function variableNames(added: Variables, confined: boolean): string[] {
  return Object.keys({
    ...(confined ? confinedEnvironment("", "", "") : minimalEnvironment()),
    ...added,
  }).sort();
}
