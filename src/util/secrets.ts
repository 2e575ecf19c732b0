// Tells which of the values that Mino is given are secrets. `redact.ts` takes them out of text.
import { existsSync } from "node:fs";
import { unescape as percentDecode } from "node:querystring";
import { attempt } from "./paths.js";
import { RecentMap } from "./recent-map.js";

/** A variable, a header, a query parameter or a command-line option. */
export type Setting = readonly [name: string, value: string | undefined];

const CREDENTIAL_NAME =
  /key|token|secret|pass|auth|credential|cookie|[_-](pwd?|pat|salt)$|(^|[_-])sig(nature)?$/i;
/** These words hold one of the above by chance. */
const ORDINARY_WORD =
  /author(?!i[sz])|tokeni[sz]er|(?<![a-z])(key(board|word|cloak|space)|max[_-](output[_-])?tokens|monkey|(by|com)pass|passthrough|git_config_key)/gi;
/** A name with such an ending says where or how a credential is kept, and its value is not one. */
const ABOUT_A_CREDENTIAL = /[_-](file|path|dir|sock|type|mode|method|provider|domain|user(name)?|email)$/i;
/** A commit's id looks as random as a key does. */
const NAMES_A_REVISION = /(^|[_-])(sha\d*|commit|rev(ision)?|ref|version|hash)$/i;
/** Examples, tests and local services use such words in place of a secret. Hiding them would garble text. */
const STAND_IN =
  /^(pass(word|wd)?|pwd|secret|token|test(ing)?|root|admin|guest|postgres|example|changeme|dummy|(en|dis)abled|required|ollama|lm-studio|x+)$/i;
/** Matches `name=value`, where the value may be quoted, and `"name": "value"`. */
const PAIR = /(?<![\w-])([\w-]+)(?:=|"\s*:\s*(?="))(?:("(?:[^"\\]|\\.)*")|'([^']*)'|([^\s;&#]+))/g;

const SHORTEST_SECRET = 6;
/** The process has variables that were never meant for Mino, and a shorter value may be an ordinary word. */
const SHORTEST_INHERITED = 16;

export const namesCredential = (name: string) =>
  CREDENTIAL_NAME.test(name.replace(ORDINARY_WORD, " ")) && !ABOUT_A_CREDENTIAL.test(name);

export const isStandIn = (value: string) => STAND_IN.test(value);

/** Letters and digits take turns in a generated key, as they do not in `python311` or `us-east-1`. */
export function looksGenerated(text: string): boolean {
  const words = text.match(/[a-z\d]{8,}/gi) ?? [];
  return words.some((word) => (word.match(/\d[a-z]/gi) ?? []).length >= (word.length < 16 ? 2 : 1));
}

/** Drops the word before a header's credential, such as "Bearer". */
export const withoutScheme = (value: string) => value.trim().replace(/^(bearer|basic|token) +/i, "");

/** The secrets in settings that the user chose: what is named like one or looks generated, and those in URLs. */
export function secretsIn(settings: Iterable<Setting>): string[] {
  const secrets = [...settings]
    .flatMap(([name, given = ""]) => {
      const value = withoutScheme(given);
      if (/^\w[\w+:]*:\/\/\S+$/.test(value)) return secretsInUrl(value);
      if (value.startsWith("/") && existsSync(value)) return [];
      // A program takes a value apart, and may print one part alone.
      const parts = [...passwordIn(value), ...secretsIn(pairsIn(value))];
      if (namesCredential(name)) return [value, ...parts, ...value.split(/[\s,;:]/).filter(looksGenerated)];
      const isOneWord = /^[^\s./~-]\S*$/.test(value);
      return isOneWord && looksGenerated(value) && !NAMES_A_REVISION.test(name) ? [value, ...parts] : parts;
    })
    .filter((value) => value.length >= SHORTEST_SECRET && !isStandIn(value));
  return [...new Set(secrets)];
}

/** Finds the credentials in a connection string such as `host=db password=…`, in a URL's query, or in JSON. */
function pairsIn(text: string): Setting[] {
  return [...text.matchAll(PAIR)].flatMap(([, name = "", double, single, bare]): Setting[] => {
    const value = double
      ? (attempt((): string => JSON.parse(double)) ?? double.slice(1, -1))
      : (single ?? bare);
    // As a variable, `PWD` is the current folder.
    return namesCredential(name) || /^pwd$/i.test(name) ? [["password", value]] : [];
  });
}

function secretsInUrl(url: string): string[] {
  const { username = "", pathname = "" } = URL.parse(url) ?? {};
  // A webhook's secret is a part of its path, and a token may stand in place of a user's name.
  const generated = [username, ...pathname.split("/")].filter(looksGenerated);
  return [...passwordIn(url), ...secretsIn(pairsIn(url)), ...generated];
}

/** Returns a URL's password as it is written and as it is meant. A proxy's URL may lack its scheme. */
function passwordIn(url: string): string[] {
  const [, user, password] = /^(?:[\w+:]+:\/\/|(?!\S*:\/\/))([^\s:/]*):(\S+)@/.exec(url) ?? [];
  return password && password !== user ? [password, percentDecode(password)] : [];
}

/** The secrets among this process's own variables, with the name of each. */
export function inheritedSecrets(): [name: string, secret: string][] {
  return Object.entries(process.env).flatMap(([name, value = ""]) => {
    const named = namesCredential(name) ? secretsIn([[name, value]]) : [];
    const passwords = passwordIn(value).filter((each) => each.length >= SHORTEST_SECRET && !isStandIn(each));
    const likely = named.filter((secret) => secret.length >= SHORTEST_INHERITED || looksGenerated(secret));
    return [...likely, ...passwords].map((secret): [string, string] => [name, secret]);
  });
}

/** The number is bounded, since a caller may have a new key for each request. */
const remembered = new RecentMap<string, string>(64);

/** Notes secrets that stand in no variable, such as a service's key and headers, for `knownSecrets`. */
export function rememberSecrets(settings: Iterable<Setting>): void {
  for (const secret of secretsIn(settings)) remembered.set(secret, secret);
}

export const rememberedSecrets = () => [...remembered.values()];

/** Every secret that Mino knows of: the remembered ones, and those in the process's variables and in `env`. */
export function knownSecrets(env: Readonly<Record<string, string | undefined>> = {}): string[] {
  const inherited = inheritedSecrets().map(([, secret]) => secret);
  return [...rememberedSecrets(), ...inherited, ...secretsIn(Object.entries(env))];
}
