import { createSession } from "mino-sdk";
import { scriptedModel } from "mino-sdk/testing";
import { onTestFinished } from "vitest";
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
