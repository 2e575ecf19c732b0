// Not run: no test or person has tried this profile on macOS.
import { join } from "node:path";
import { realHome } from "../workspace/paths.js";
import { OPEN_NAMES, PROTECTED_NAMES } from "../workspace/protected.js";
import type { Workspace } from "../workspace/workspace.js";
import { confinedEnvironment } from "./environment.js";
import { furtherFolders, projectCache, projectFolder, toolchainFolders } from "./folders.js";
import type { SandboxSettings } from "./options.js";
import type { Program } from "./process.js";

export const SANDBOX_EXEC = "/usr/bin/sandbox-exec";

const BASE = `(version 1)
(deny default)
(allow process-fork process-exec)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.version" "kern.hostname" "kern.argmax" "kern.maxfilesperproc"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read-metadata)
(allow file-read* (literal "/") (subpath "/usr") (subpath "/bin") (subpath "/sbin") (subpath "/System/Library")
  (subpath "/System/Volumes/Preboot/Cryptexes") (subpath "/Library/Apple") (subpath "/Library/Developer")
  (subpath "/Applications/Xcode.app") (subpath "/opt/homebrew") (subpath "/private/etc/ssl")
  (subpath "/private/var/db/timezone") (subpath "/private/var/select")
  (literal "/private/etc/hosts" "/dev/random" "/dev/urandom" "/dev/zero"))
(allow file-read* file-write-data (literal "/dev/null") (subpath "/dev/fd"))`;

const NETWORK = `(allow network* (local ip) (remote ip))
(allow network-outbound (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.trustd.agent" "com.apple.SystemConfiguration.DNSConfiguration"))`;

/** These regular expressions have no flag for letter case. */
const anyCase = (names: string[]) =>
  names.join("|").replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);

const named = (names: string[]) => `(regex #"/(${anyCase(names)})(/|$)")`;

const GIT = named(["\\.git"]);

/** `program` under sandbox-exec. `temp` is a real path. */
export function inSeatbelt(
  program: Program,
  workspace: Workspace,
  sandbox: SandboxSettings,
  temp: string,
): Program {
  // Paths go in as parameters, so that none is ever read as part of the profile.
  const paths: string[] = [];
  const subpath = (path: string) => `(subpath (param "P${paths.push(path) - 1}"))`;
  const allow = (path: string, writable: boolean) =>
    `(allow file-read* ${writable ? "file-write* " : ""}${subpath(path)})`;
  const closeProtected = (path: string) =>
    `(deny file-read* file-write* (require-all ${subpath(path)} ${named(PROTECTED_NAMES)} (require-not ${named(OPEN_NAMES)}) (require-not ${GIT})))`;

  const project = projectFolder(workspace, sandbox);
  const others = [...toolchainFolders(workspace), ...furtherFolders(workspace, sandbox)];
  const open = [project, ...others];
  const cache = projectCache(workspace, sandbox) ?? join(temp, "cache");
  // Later rules win.
  const profile = [
    BASE,
    sandbox.network ? NETWORK : "",
    ...open.map(({ path, writable }) => allow(path, writable)),
    ...(workspace.mounts?.project ?? []).map((layer) =>
      "source" in layer ? allow(layer.source, layer.kind === "write") : "",
    ),
    ...open.map(({ path }) => `(deny file-write* (require-all ${subpath(path)} ${GIT}))`),
    ...(workspace.checkout ? others : open).map(({ path }) => closeProtected(path)),
    `(deny file-read* file-write* ${subpath(realHome(workspace))})`,
    allow(temp, true),
    allow(cache, true),
  ].join("\n");
  const parameters = paths.flatMap((path, index) => ["-D", `P${index}=${path}`]);
  return {
    argv: [SANDBOX_EXEC, ...parameters, "-p", profile, ...program.argv],
    cwd: program.cwd,
    env: { ...confinedEnvironment(temp, temp, cache), ...program.env },
  };
}
