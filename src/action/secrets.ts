// Knows the job's secrets, which come from the step's inputs and from the environment.
import { getInput } from "@actions/core";
import { MODEL_KEY_VARIABLES, redactor } from "../forge/redact.js";

export function modelKeys(): string[] {
  const keys = [getInput("api_key"), ...MODEL_KEY_VARIABLES.map((name) => process.env[name])];
  return keys.flatMap((key) => key || []);
}

export function redact(text: string): string {
  const token = getInput("github_token");
  const headerValues = getInput("headers")
    .split(/\r?\n/)
    .map((line) => line.replace(/^[^:]*:/, ""));
  return redactor({ tokens: token ? [token] : [], modelKeys: modelKeys(), headerValues })(text);
}

export const holdsSecret = (text: string) => redact(text) !== text;
