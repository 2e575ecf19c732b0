// Chooses what commands see of /etc. No list of what programs need is complete, and nor is any list of secrets.
// So the settings of every installed program are looked at, and each file is left out unless it seems harmless.
import { existsSync, readFileSync, readlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { attempt, lstatsOf, namesIn, parentsOf, statsOf } from "../../../util/paths.js";
import { redactor } from "../../../util/redact.js";
import { looksGenerated, namesCredential } from "../../../util/secrets.js";
import { isProtectedName, isSecretUnlessTracked } from "../protected.js";
import { column } from "./table.js";

/** A file or a link, by its path from /etc. */
type EtcEntry = { name: string } & ({ content: Buffer; mode: number } | { link: string });

/** These say where packages come from, or hold variables. A token there need not look like one. */
const PRIVATE =
  /^(apt|yum.*|dnf|zypp|apk|pacman.*|conda|docker|containers|cloud|systemd|ssh|mysql|environment.*|profile.*|bash.*|zsh|xdg|uv|pip\.conf|maven\/settings\.xml|php.*\/(fpm|apache2))$/;

const MAX_FILE_BYTES = 4 * 1024 * 1024;
const READABLE_BY_ALL = 0o004;
const COMMENT = /^\s*(#|;|\/\/)/;
const PLAIN_VALUE = /^(on|off|true|false|yes|no|none|\d{1,4}|\/.*)?$/i;

export interface EtcChoice {
  /** Takes no program's settings unless the table of toolchains names them. */
  namedOnly: boolean;
  /** Adds the addresses of the name servers, for a command on the machine's own network. */
  withResolver: boolean;
}

export function etcEntries({ namedOnly, withResolver }: EtcChoice): EtcEntry[] {
  const names = namesIn("/etc");
  const matching = (pattern: string) =>
    pattern.endsWith("*") ? names.filter((name) => name.startsWith(pattern.slice(0, -1))) : pattern;
  const known = [...column("etc").flatMap(matching), ...(withResolver ? ["resolv.conf"] : [])];
  const others = [...column("screenedEtc").flatMap(matching), ...(namedOnly ? [] : ofPrograms(names))];
  const credentials = column("credentials");

  function entriesAt(name: string, isKnown: boolean, stat = lstatsOf): EtcEntry[] {
    if (!isKnown && (known.includes(name) || hasPrivateName(name))) return [];
    const path = join("/etc", name);
    const stats = stat(path);
    if (stats?.isSymbolicLink()) return [{ name, link: readlinkSync(path) }];
    // Root could read the rest in the sandbox too.
    if (!stats || !(stats.mode & READABLE_BY_ALL)) return [];
    if (credentials.some((end) => path.endsWith(`/${end}`))) return [];
    if (stats.isDirectory()) return namesIn(path).flatMap((each) => entriesAt(join(name, each), isKnown));
    const bytes = stats.isFile() && stats.size <= MAX_FILE_BYTES && attempt(() => readFileSync(path));
    const content = bytes && !bytes.includes("PRIVATE KEY-") && (isKnown ? bytes : screened(bytes));
    return content ? [{ name, content, mode: stats.mode & 0o755 }] : [];
  }
  const entries = [
    ...others.flatMap((name) => entriesAt(name, false)),
    // A known name may be a link to a place that commands do not see, such as /run.
    ...known.flatMap((name) => entriesAt(name, true, statsOf)),
  ];
  // A link gives way to what lies beneath it, so that no file of a copy is ever written through one.
  const folders = new Set(entries.flatMap(({ name }) => parentsOf(name)));
  return [...new Map(entries.map((entry) => [entry.name, entry])).values()].filter(
    ({ name }) => !folders.has(name),
  );
}

/** Those names that an installed program or library has too, as `chromium.d` and `php` do. A server's hold passwords. */
function ofPrograms(names: string[]): string[] {
  const services = ["/lib", "/etc"].flatMap((top) => namesIn(`${top}/systemd/system`));
  const isServer = (stem: string) =>
    existsSync(`/usr/sbin/${stem}`) || services.some((unit) => unit.startsWith(stem));
  const isInstalled = (stem: string) =>
    ["bin", "lib", "share"].some((at) => existsSync(`/usr/${at}/${stem}`));
  return names.filter((name) => {
    const stem = name.replace(/\.(d|conf|cfg|ini)$/, "");
    return isInstalled(stem) && !isServer(stem);
  });
}

function hasPrivateName(name: string): boolean {
  const last = basename(name);
  return PRIVATE.test(name) || isProtectedName(last) || isSecretUnlessTracked(last) || namesCredential(last);
}

/** A text without its suspect comments. Undefined if a setting is suspect, or if it is no text. */
function screened(bytes: Buffer): Buffer | undefined {
  if (bytes.includes(0)) return undefined;
  const lines = bytes.toString("latin1").split("\n");
  const clean = lines.map((line) => (COMMENT.test(line) && isSuspect(line) ? "" : line));
  const settings = clean.filter((line) => !COMMENT.test(line)).join("\n");
  // In YAML and XML, a value may stand on the line after its name.
  const joined = settings.replace(/(?<=[:>])\s*\n\s+(?!<)/g, " ");
  return joined.split("\n").some(isSuspect) ? undefined : Buffer.from(clean.join("\n"), "latin1");
}

const redactUrls = redactor([]);

function isSuspect(line: string): boolean {
  if (looksGenerated(line) || (line.includes("://") && redactUrls(line) !== line)) return true;
  const words = line.split(/[\s=:"'<>,[\]]+/);
  return words.some((word, index) => namesCredential(word) && !PLAIN_VALUE.test(words[index + 1] ?? ""));
}
