import { z } from "zod";

const USER = String.raw`\w[\w.-]*@`;
const HOST = String.raw`(\w[\w.-]*|\[[\da-f:]+\])`;

/** Git takes much else for an address: an option, a command (`ext::`), the name of a helper program. */
const FORMS = [
  String.raw`((https?|git)://|ssh://(${USER})?)${HOST}(:\d+)?/[^\s?#]+`,
  String.raw`${USER}${HOST}:[\w/~][^\s@:]*`,
  "(file://)?/.+",
];
const ADDRESS = new RegExp(`^(${FORMS.join("|")})$`);

/** A password, a token in the place of a user's name, or a query. */
const CREDENTIALS = /^https?:\/\/([^/]*@|.*\?)|^\w+:\/\/[^/:@]*:[^/@]*@/i;

/** These would lead out of what a worker's glob seems to allow. */
const DETOUR = /[/:]\.\.?(\/|$)|%2[ef]|%5c|[\\\p{Cc}]/iu;

/** No message quotes the address, since a bad one may hold a secret. */
export const address = z
  .string()
  .max(2000, { abort: true })
  .refine((text) => !CREDENTIALS.test(text), {
    error: "Credentials in a URL would stay in Temporal's history. Give them to git on the workers",
    abort: true,
  })
  .refine(
    (text) => ADDRESS.test(text) && !DETOUR.test(text),
    "Expected a git URL such as https://host/path or git@host:path, or an absolute path, with no .. in it",
  );

/** Over https or ssh, as opposed to unencrypted or on the worker's own disk. */
export const isSecureRemote = (text: string) => !/^(\/|(file|http|git):)/.test(text);
