import { getInput } from "@actions/core";

// Local services take a stand-in key such as "none", and removing that would garble the text.
const SHORTEST_SECRET = 8;

/** The token as git sends it, and as actions/checkout stores it. */
export function basicCredentials(token: string): string {
  return Buffer.from(`x-access-token:${token}`).toString("base64");
}

export function modelKeys(): string[] {
  const keys = [getInput("api_key"), process.env.MINO_API_KEY, process.env.OPENAI_API_KEY];
  return keys.flatMap((key) => key || []);
}

export function redact(text: string): string {
  const token = getInput("github_token");
  return [...modelKeys(), ...(token ? [basicCredentials(token), token] : [])]
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .reduce((rest, secret) => rest.replaceAll(secret, "[redacted]"), text);
}

export const holdsSecret = (text: string) => redact(text) !== text;

/** For plain JSON, before escaping, cutting or compressing can disguise a secret in it. */
export function redactAll<T>(data: T): T {
  return JSON.parse(JSON.stringify(data), (_, value) => (typeof value === "string" ? redact(value) : value));
}
