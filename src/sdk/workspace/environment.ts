import { existsSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import { dirname, join } from "node:path";
import { attempt } from "../../util/paths.js";
import { rememberedSecrets, secretsIn } from "../../util/secrets.js";
import { userHome } from "./folders.js";
import { parseEntry } from "./hosts.js";
import { readRegular } from "./open.js";
import type { Variables } from "./plan.js";
import type { SandboxSettings } from "./sandbox-options.js";
import { serviceVariables } from "./service-variables.js";
import { expand } from "./toolchains/expand.js";
import { column, TOOLCHAINS } from "./toolchains/table.js";

const INHERITED = ["PATH", "LANG", "TMPDIR", "SYSTEMROOT"];

/** The keys of model services, and the tokens with which Mino writes to a forge. */
const MINOS_KEYS = /^((MINO|OPENAI|ANTHROPIC)_API_KEY|(GH|GITHUB|GITLAB|GITEA|CI_JOB)_TOKEN)$/i;

/** These would change the script that ends a command when Mino dies. */
const STEERS_BASH = /^(BASH_ENV|SHELLOPTS|BASHOPTS|BASH_FUNC_.*|TMOUT)$/;

const NAME_REGISTRIES = ["pyproject.toml", "uv.toml", "uv.lock", "requirements.txt"];

const OFFLINE: Variables = Object.assign({}, ...Object.values(TOOLCHAINS).map(({ offline }) => offline));

/** All that a confined program or a server learns of Mino's own environment. */
export function minimalEnvironment(): Variables {
  const inherited = INHERITED.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : []));
  return { ...Object.fromEntries(inherited), HOME: homedir(), TERM: "dumb", GIT_OPTIONAL_LOCKS: "0" };
}

/** What an unconfined command gets: all of the user's variables but Mino's keys, under whatever name. */
export function userEnvironment(): Variables {
  const entries = Object.entries(process.env).map(([name, value = ""]) => [name, value] as const);
  const named = entries.filter(([name]) => MINOS_KEYS.test(name));
  const keys = [...rememberedSecrets(), ...secretsIn(named)];
  const kept = entries.filter(
    ([name, value]) =>
      !MINOS_KEYS.test(name) && !STEERS_BASH.test(name) && !keys.some((key) => value.includes(key)),
  );
  return { ...Object.fromEntries(kept), ...minimalEnvironment() };
}

/** Points programs at the folders that the sandbox gives them, and tells them if they can reach no registry. */
export function confinedEnvironment(
  settings: SandboxSettings,
  { project, home, temp, cache }: Record<"project" | "home" | "temp" | "cache", string>,
): Variables {
  return {
    ...minimalEnvironment(),
    ...toolchainVariables(home),
    // Node's own folder is added, because the sandbox may hide a version manager's shims and links.
    PATH: `${process.env.PATH || "/usr/bin:/bin"}:${dirname(process.execPath)}`,
    HOME: home,
    TMPDIR: temp,
    XDG_CACHE_HOME: cache,
    npm_config_cache: `${cache}/npm`,
    ...(mayReachRegistry(settings, project) ? {} : OFFLINE),
  };
}

/** A host such as `localhost:5432` is no registry, unless a variable or the project's settings have a web address for it. */
function mayReachRegistry({ network, hosts, env }: SandboxSettings, project: string): boolean {
  if (hosts.length === 0) return network;
  const ports = hosts.map((host) => parseEntry(host).port ?? 443);
  if (ports.includes(443) || ports.includes(80)) return true;
  const files = NAME_REGISTRIES.map((name) => readRegular(join(project, name)) ?? "");
  const text = [...Object.values(env), ...files].join("\n");
  return ports.some((port) => new RegExp(`https?://[^/\\s]{1,500}:${port}\\b`).test(text));
}

/** Returns the toolchain variables that the user has set, or that must point to an installation outside `home`. */
function toolchainVariables(home: string): Variables {
  const realHome = userHome();
  const entries = column("variables").flatMap((name) => {
    if (process.env[name]) return [[name, process.env[name]]];
    const path = expand(`$${name}`, realHome, process.env);
    return path && path !== expand(`$${name}`, home, {}) && existsSync(path) ? [[name, path]] : [];
  });
  return { ...Object.fromEntries(entries), ...javaVariables(home) };
}

/** Java takes the home from the user's account, which in a container or on macOS is not the command's. */
function javaVariables(home: string): Variables {
  if (attempt(() => userInfo())?.homedir === home) return {};
  // Maven splits its options at spaces.
  const maven: Variables = /\s/.test(home) ? {} : { MAVEN_OPTS: `-Duser.home=${home}` };
  return { ...maven, GRADLE_USER_HOME: `${home}/.gradle` };
}

/** The names of the variables that a confined command will get, to show before it runs. */
export function variableNames(sandbox: SandboxSettings): string[] {
  // On macOS, a command's home is a temporary folder.
  const home = process.platform === "darwin" ? "" : userHome();
  const defaults = confinedEnvironment(sandbox, { project: "/nonexistent", home, temp: "", cache: "" });
  return Object.keys({ ...defaults, ...serviceVariables(sandbox), ...sandbox.env }).sort();
}
