import { unescape as percentDecode } from "node:querystring";

const INHERITED = /^((https?|all|no)_proxy|NODE_EXTRA_CA_CERTS)$/i;

/** Returns the variables that lead a program through the user's proxy, less those that `own` sets in any case. */
export function proxyVariables(own: Record<string, string> = {}): Record<string, string> {
  const taken = Object.keys(own).map((name) => name.toUpperCase());
  const entries = Object.entries(process.env).flatMap(([name, value]) =>
    value && INHERITED.test(name) && !taken.includes(name.toUpperCase()) ? [[name, value]] : [],
  );
  return Object.fromEntries(entries);
}

/** Returns each password as it is written and as it is meant. A proxy's URL may lack its scheme. */
export function proxyPasswords(): string[] {
  return Object.values(proxyVariables()).flatMap((value) => {
    const password = /^(?:\w+:\/\/)?[^:]*:(.*)@/.exec(value)?.[1] ?? "";
    return [password, percentDecode(password)];
  });
}
