/** Names that tools may not touch, as lower-case patterns for one path segment, valid in JavaScript and POSIX. */
export const PROTECTED_NAMES = [
  "\\.env(\\.[^/]*)?",
  "[^/]*\\.(pem|key|p12)",
  "id_(rsa|ecdsa|ed25519)[^/]*",
  "\\.(netrc|npmrc|pypirc|git-credentials)",
  "\\.(git|ssh|aws|gnupg)",
];

/** The exceptions to `PROTECTED_NAMES`. */
export const OPEN_NAMES = ["\\.env\\.(example|sample|template)"];

// With the u flag, letters fold as they do on a case-insensitive file system: the Kelvin sign is a k.
const anyOf = (patterns: string[]) => new RegExp(`^(${patterns.join("|")})$`, "iu");
const [protectedName, openName] = [anyOf(PROTECTED_NAMES), anyOf(OPEN_NAMES)];

export function isProtectedName(name: string): boolean {
  return protectedName.test(name) && !openName.test(name);
}

/** Whether a project-relative path is protected, or lies in a protected folder. */
export function isProtectedPath(path: string): boolean {
  return path.split(/[\\/]/).some(isProtectedName);
}
