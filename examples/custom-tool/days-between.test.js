// The model is scripted, so this needs no key. The loop, the schema and the tool are real.
import assert from "node:assert/strict";
import { test } from "node:test";
import { createSession } from "mino-sdk";
import { scriptedModel } from "mino-sdk/testing";
import { daysBetween } from "./days-between.js";

/**
 * Has the model call the tool, and returns the result that it reads.
 * @param {unknown} input
 */
async function resultOf(input) {
  const model = scriptedModel([{ calls: [{ tool: "days_between", input }] }, "Done."]);
  const session = await createSession({ model, tools: [daysBetween], persist: false });
  await session.run("Count the days.");
  await session.close();
  const result = model.requests[1]?.messages.at(-1);
  assert(result?.role === "tool");
  return result;
}

test("a leap day counts", async () => {
  const { text } = await resultOf({ from: "2024-02-01", to: "2024-03-01" });
  assert.deepEqual(JSON.parse(text), { days: 29 });
});

test("a date that does not exist goes back to the model, with the argument's name", async () => {
  const { status, text } = await resultOf({ from: "2025-02-29", to: "2025-03-01" });
  assert.equal(status, "invalid_arguments");
  assert.match(text, /from/);
});
