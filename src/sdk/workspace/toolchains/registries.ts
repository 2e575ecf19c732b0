// Points npm and pip at the registry that the user has set, which the sandbox hides along with its credentials.
import { join } from "node:path";
import { looksGenerated } from "../../../util/secrets.js";
import { userHome } from "../folders.js";
import { readRegular } from "../open.js";
import type { Plan } from "../plan.js";

const PIP_FILES = ["~/.config/pip/pip.conf", "~/.pip/pip.conf", "/etc/pip.conf"];

const read = (path: string) => readRegular(path.replace(/^~/, userHome))?.toString() ?? "";

/** A token may stand before the host, in the path or in the query. */
function isPlainUrl(text = ""): boolean {
  const url = URL.parse(text);
  return url !== null && !url.username && !url.password && !url.search && !looksGenerated(url.pathname);
}

/** A user who has listed the public registry has chosen that one. */
export function withOwnRegistries(plan: Plan, hosts: readonly string[], canMount: boolean): Plan {
  const lacks = (name: string) =>
    !hosts.some((host) =>
      ["*", name, `*.${name.split(".").slice(-2).join(".")}`].includes(host.replace(/:443$/, "")),
    );
  const { npm_config_registry = process.env.NPM_CONFIG_REGISTRY, PIP_INDEX_URL } = process.env;
  const npmrc = `${read("~/.npmrc")}\nregistry=${npm_config_registry ?? ""}`;
  const lines = [...npmrc.matchAll(/^\s*((?:@[\w.-]+:)?registry)\s*=\s*["']?([^\s"']+)/gm)]
    .filter(([, , url]) => isPlainUrl(url))
    .map(([, name, url]) => `${name}=${url}\n`);
  const index = PIP_INDEX_URL ?? /^\s*index[-_]url\s*[=:]\s*(\S+)/m.exec(PIP_FILES.map(read).join("\n"))?.[1];
  // pip would ask again for eight seconds after the proxy has refused it.
  const forPip: Plan["env"] = index && isPlainUrl(index) ? { PIP_INDEX_URL: index } : { PIP_RETRIES: "0" };
  // A variable would override the project's own .npmrc, as this file does not.
  const copy = {
    kind: "copy",
    content: Buffer.from(lines.join("")),
    target: join(userHome(), ".npmrc"),
  } as const;
  return {
    ...plan,
    mounts:
      canMount && lines.length > 0 && lacks("registry.npmjs.org") ? [...plan.mounts, copy] : plan.mounts,
    env: lacks("pypi.org") ? { ...plan.env, ...forPip } : plan.env,
  };
}
