// This file keeps API keys out of Temporal's history, which many can read and nobody can edit.
import { MinoError } from "../core/errors.js";
import { failure, type Result } from "./results.js";

const KEY_NAME = /(key|token|secret|password)$/i;

/** A shorter value may be an ordinary word, and hiding it would garble results. */
const KEY_LENGTH = 16;

/** A diff puts a mark before each line of a key that has several. */
function spellingsOf(key: string): string[] {
  const texts = new Set(["", "+", "-", " "].map((mark) => key.replaceAll("\n", `\n${mark}`)));
  return [...texts].map((text) => JSON.stringify(text).slice(1, -1));
}

/** Lists the variables that are named like a key, with their values as JSON spells them, longest first. */
function keysOf(environments: NodeJS.ProcessEnv[]) {
  return environments
    .flatMap((environment) => Object.entries(environment))
    .filter(([name, value = ""]) => KEY_NAME.test(name) && value.trim().length >= KEY_LENGTH)
    .flatMap(([name, value = ""]) => spellingsOf(value.trim()).map((spelling) => ({ name, spelling })))
    .sort((a, b) => b.spelling.length - a.spelling.length);
}

/** Returns the name of a variable whose secret value occurs in `data`, if there is one. */
function keyIn(data: unknown, environments: NodeJS.ProcessEnv[]): string | undefined {
  const json = JSON.stringify(data ?? null);
  return keysOf(environments).find(({ spelling }) => json.includes(spelling))?.name;
}

/** Throws if what a client is about to send holds one of its keys. */
export function refuseKeys(data: unknown, subject: string): void {
  const key = keyIn(data, [process.env]);
  if (!key) return;
  const message = `${subject} holds the value of ${key}, which would stay in Temporal's history. Give it to the workers.`;
  throw new MinoError("invalid_input", message);
}

/** Takes keys out of a result, since a tool can show one to the model, which may then repeat it. */
export function withoutKeys(result: Result, environments: NodeJS.ProcessEnv[]): Result {
  const name = keyIn(result.patch, environments);
  if (name) {
    // An altered patch would be wrong, or would not apply.
    const message = `The patch holds the worker's ${name}, so it is withheld. Keep that from the task's tools.`;
    return failure(result, "invalid_output", message);
  }
  let json = JSON.stringify(result);
  for (const { spelling } of keysOf(environments)) json = json.replaceAll(spelling, "[redacted]");
  return JSON.parse(json);
}
