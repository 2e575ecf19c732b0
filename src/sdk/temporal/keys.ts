import { failure, type Result } from "./results.js";

const KEY_NAME = /key|token|secret|password|credential/i;

/** A shorter value may be an ordinary word, and hiding it would garble results. */
const KEY_LENGTH = 16;

/** Takes out the values of the variables that are named like a key. A tool can show one to the model. */
export function withoutKeys(result: Result, ...environments: NodeJS.ProcessEnv[]): Result {
  const keys = environments
    .flatMap((environment) => Object.entries(environment))
    .map(([name, value = ""]) => ({ name, value: value.trim() }))
    .filter(({ name, value }) => KEY_NAME.test(name) && value.length >= KEY_LENGTH)
    .sort((a, b) => b.value.length - a.value.length);
  const leaked = keys.find(({ value }) => result.patch?.includes(value));
  if (leaked) {
    // An altered patch would be wrong, or would not apply.
    const message = `The patch holds the worker's ${leaked.name}, so it is withheld. Keep that from the task's tools.`;
    return failure(result, "invalid_output", message);
  }
  const hide = (json: string, value: string) =>
    json.replaceAll(JSON.stringify(value).slice(1, -1), "[redacted]");
  return JSON.parse(keys.reduce((json, { value }) => hide(json, value), JSON.stringify(result)));
}
