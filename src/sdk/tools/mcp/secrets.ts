import type { McpServer } from "./config.js";
import { proxyPasswords } from "./proxy-variables.js";

type Setting = [name: string, value: string];

const CREDENTIAL_NAME = /key|token|secret|pass|auth|credential|cookie|[_-](pwd|pat)$/i;
/** These words hold one of the above by chance. */
const ORDINARY_WORD =
  /author(?!i[sz])|tokeni[sz]er|(?<![a-z])(key(board|word|cloak|space)|max[_-]tokens|monkey|(by|com)pass|passthrough)/gi;
/** A name with such an ending says where or how a credential is kept, and its value is not one. */
const ABOUT_A_CREDENTIAL = /[_-](file|path|dir|sock|type|mode|method|provider|domain|user(name)?|email)$/i;

const namesCredential = (name: string) =>
  CREDENTIAL_NAME.test(name.replace(ORDINARY_WORD, " ")) && !ABOUT_A_CREDENTIAL.test(name);

/** A shorter value is a word such as "true", and hiding it would only garble the text. */
const MIN_LENGTH = 6;

/** Hides, in a result, what is named like a credential, and leaves a setting such as a path readable. */
export function hideCredentials(text: string, server: McpServer, tokens: Iterable<string> = []): string {
  const credentials = settingsOf(server).filter(([name]) => namesCredential(name));
  const others = [...tokens, ...proxyPasswords()].map((value): Setting => ["token", value]);
  return hide(text, [...credentials, ...others]);
}

/** Hides the same in an error, and also every other header, variable and long part of the URL. */
export function hideSettings(text: string, server: McpServer, tokens?: Iterable<string>): string {
  const others =
    "url" in server ? [...urlSettings(server.url), ...entries(server.headers)] : entries(server.env);
  return hide(hideCredentials(text, server, tokens), others);
}

const entries = (record: Record<string, string> = {}): Setting[] => Object.entries(record);

function settingsOf(server: McpServer): Setting[] {
  if ("url" in server) return [...urlSettings(server.url), ...entries(server.headers)];
  const given = [...entries(server.env), ...argumentSettings(server.args ?? [])];
  const passwords = given.map(([, value]): Setting => ["password", URL.parse(value)?.password ?? ""]);
  return [...given, ...passwords];
}

function urlSettings(url: string): Setting[] {
  const { pathname, searchParams } = new URL(url);
  return [...searchParams, ...(pathname.match(/[^/]{16,}/g) ?? []).map((part): Setting => ["token", part])];
}

/** Reads `--name=value`, `NAME=value`, `Name: value` and `--name value`. */
function argumentSettings(args: readonly string[]): Setting[] {
  return args.flatMap((argument, index): Setting[] => {
    const [, name, value] = /^([\w-]+)(?:=|: )(.*)/s.exec(argument) ?? [];
    const flag = /^-[\w-]+$/.exec(args[index - 1] ?? "")?.[0] ?? "";
    return [
      [flag, argument],
      [name ?? "", value ?? ""],
    ];
  });
}

function hide(text: string, settings: Setting[]): string {
  return settings
    .map(([, value]) => value.trim().replace(/^(bearer|basic|token) +/i, ""))
    .filter((value) => value.length >= MIN_LENGTH)
    .flatMap((value) => [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value)])
    .sort((a, b) => b.length - a.length)
    .reduce((rest, secret) => rest.replaceAll(secret, "[redacted]"), text);
}
