// No public method continues a turn from its log, so this replays the records itself.
import { expect, test } from "vitest";
import { z } from "zod";
import { nextStep } from "../../src/sdk/agent/next-step.js";
import { State } from "../../src/sdk/log/state.js";
import { recordsOf, simpleTool, start } from "../support/session.js";

const tools = [simpleTool("ping", () => "pong", true)];
const limits = { requests: 5, toolCalls: 10 };
const calling = (name, input = {}) => ({
  text: "",
  calls: [{ id: "", name, arguments: JSON.stringify(input) }],
});
const [plain, cut] = [
  { text: "Plain.", calls: [] },
  { text: "Cut", calls: [], truncated: true },
];
const [ping, bad, good] = [calling("ping"), calling("submit_result"), calling("submit_result", { n: 1 })];

test.each([
  [[cut, ping, good], "ask tell ask run run ask run run end"],
  [[plain, bad, plain], "ask tell ask run ask invalid_output"],
  [[ping, cut, cut, cut, ping], "ask run run ask tell ask tell ask tell warn ask run limit_reached"],
])("after each record, the saved log alone says what the turn did next (%#)", async (responses, expected) => {
  const model = { name: "raw", contextWindow: 128_000, respond: async () => responses.shift() };
  const { session } = await start([], { model, tools, limits });
  await session.run("Go.", { output: z.object({ n: z.number() }) }).catch(() => {});

  const state = new State();
  const steps = recordsOf(session.id).flatMap((record) => {
    state.apply(record);
    if (!state.inTurn) return [];
    const step = nextStep(state, { limits, tools, typed: true });
    return step.limitWarning ? "warn" : (step.code ?? step.type.split("_")[0]);
  });
  expect(steps.join(" ")).toBe(expected);
});
