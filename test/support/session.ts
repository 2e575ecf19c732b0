import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createSession, tool } from "mino-sdk";
import { scriptedModel } from "mino-sdk/testing";
import { onTestFinished } from "vitest";
import { z } from "zod";
import { project } from "./project.js";

/** A script step that calls one tool. */
export const call = (tool, input = {}) => ({ calls: [{ tool, input }] });

/** A session on a scripted model, closed after the test. */
export async function start(script, { contextWindow = undefined, ...options } = {}) {
  const model = scriptedModel(script, { contextWindow });
  const events = [];
  const cwd = "resume" in options || "fork" in options ? undefined : project();
  const session = await createSession({ cwd, model, onEvent: (event) => events.push(event), ...options });
  onTestFinished(() => session.close());
  const eventsOf = (type) => events.filter((event) => event.type === type);
  return { session, model, events, eventsOf };
}

/** Has a scripted model make one call, in `bypass` unless told otherwise, and returns its `tool_result`. */
export async function useTool(tool, input, options = {}) {
  const { session, eventsOf } = await start([call(tool, input), "Done."], { mode: "bypass", ...options });
  await session.run("Go.");
  await session.close();
  return eventsOf("tool_result").at(-1);
}

/** A custom tool without arguments. */
export const simpleTool = (name, execute, readOnly = false) =>
  tool({ name, description: name, input: z.object({}), readOnly, execute });

/** A promise to resolve by hand, for ordering a test's steps without a clock. */
export function deferred() {
  let resolve: (value?) => void;
  const promise = new Promise((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}

/** Work that ignores its signal. */
export const forever = () => new Promise(() => {});

export const resultsOf = (session) => session.messages.filter(({ role }) => role === "tool");

export const statusesOf = (session) => resultsOf(session).map(({ status }) => status);

export const logOf = (id) => join(process.env.MINO_HOME, "sessions", `${id}.jsonl`);

export const recordsOf = (id) =>
  readFileSync(logOf(id), "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
