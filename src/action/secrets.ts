import { getInput } from "@actions/core";
import { basicCredentials } from "../forge/adapter.js";

// Local services take a stand-in key such as "none", and removing that would garble the text.
const SHORTEST_SECRET = 8;

export function modelKeys(): string[] {
  const keys = [
    getInput("api_key"),
    process.env.MINO_API_KEY,
    process.env.OPENAI_API_KEY,
    process.env.ANTHROPIC_API_KEY,
  ];
  return keys.flatMap((key) => key || []);
}

export function redact(text: string): string {
  const token = getInput("github_token");
  // A header may carry a key, after a word such as "Bearer".
  const headers = getInput("headers")
    .split(/\r?\n/)
    .map((line) => line.replace(/^[^:]*:(\s*\w+ (?=\S))?/, "").trim());
  return [...modelKeys(), ...headers, ...(token ? [basicCredentials(token), token] : [])]
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .reduce((rest, secret) => rest.replaceAll(secret, "[redacted]"), text);
}

export const holdsSecret = (text: string) => redact(text) !== text;
