// Takes secrets out of what a run on a pull request prints or posts.
import { basicCredentials } from "./adapter.js";

/** Local services take a stand-in key such as "none", and removing that would garble the text. */
const SHORTEST_SECRET = 8;

export const MODEL_KEY_VARIABLES = ["MINO_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY"];

/** `tokens` are the forges', and `headerValues` those of the headers that go to the model's service. */
type Secrets = Record<"tokens" | "modelKeys" | "headerValues", string[]>;

export function redactor({ tokens, modelKeys, headerValues }: Secrets): (text: string) => string {
  // A header may carry a key, after a word such as "Bearer".
  const inHeaders = headerValues.map((value) => value.trim().replace(/^\w+ /, ""));
  const secrets = [...tokens.map(basicCredentials), ...tokens, ...modelKeys, ...inHeaders]
    .map((secret) => secret.trim())
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    // If one secret holds another, taking out the shorter first would leave the rest of the longer.
    .sort((a, b) => b.length - a.length);
  return (text) => secrets.reduce((rest, secret) => rest.replaceAll(secret, "[redacted]"), text);
}
