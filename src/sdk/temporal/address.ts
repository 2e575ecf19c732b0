// A task names its repository by an address that goes to `git fetch` on a worker, so only plain forms are accepted.
import * as z from "zod";

const USER = String.raw`\w[\w.-]*@`;
const HOST = String.raw`(\w[\w.-]*|\[[\da-f:]+\])`;
/** A path may hold no `@`, bracket or encoded punctuation, which could name another host or folder. */
const PATH = String.raw`([\p{L}\d_./~+-]|%20|%[89a-fA-F][\da-fA-F])+`;

/** Only these forms pass, since git would also take an option, a command (`ext::`) or a helper's name. */
const FORMS = [
  String.raw`((https?|git)://|ssh://(${USER})?)${HOST}(:\d+)?/${PATH}`,
  `${USER}${HOST}:(?!-)${PATH}`,
  `file:///${PATH}`,
  String.raw`/\P{Cc}+`,
];
const ADDRESS = new RegExp(`^(${FORMS.join("|")})$`, "u");

/** Matches a password, a token in the place of a user's name, or a query. */
const CREDENTIALS = /^https?:\/\/([^/]*@|.*\?)|^\w+:\/\/[^/:@]*:[^/@]*@/i;

/** A `.` or `..` segment could lead out of the repositories that a worker's globs allow. */
const DOT_SEGMENT = /[/:]\.\.?(\/|$)/;

/** No message quotes the address, since a bad one may hold a secret. */
export const address = z
  .string()
  .trim()
  .max(2000, { abort: true })
  .refine((text) => !CREDENTIALS.test(text), {
    error: "Credentials in a URL would stay in Temporal's history. Give them to git on the workers",
    abort: true,
  })
  .refine(
    (text) => ADDRESS.test(text) && !DOT_SEGMENT.test(text),
    "Expected a git URL such as https://host/path or git@host:path, or an absolute path, with no .. in it",
  );

/** True for an address over https or ssh, and false for one that is unencrypted or on the worker's disk. */
export const isSecureRemote = (text: string) => !/^(\/|(file|http|git):)/.test(text);
