// What the scripted service sends on each API, and where a request holds the tool's results.
import { DELTA, LOOKUP } from "./work.js";

const data = (value) => `data: ${JSON.stringify(value)}\n\n`;
const named = (type, fields) => `event: ${type}\n${data({ type, ...fields })}`;
const argumentsFor = (entry) => JSON.stringify({ entry });

const chunk = (fields) =>
  data({ id: "c", object: "chat.completion.chunk", created: 1, model: "m", ...fields });
const delta = (delta, finish_reason = null) => chunk({ choices: [{ index: 0, delta, finish_reason }] });

function chatEnding(reason, tokens) {
  const usage = { prompt_tokens: tokens, completion_tokens: 1, total_tokens: tokens + 1 };
  return `${delta({}, reason)}${chunk({ choices: [], usage })}data: [DONE]\n\n`;
}

const chat = {
  call(entry, tokens) {
    const call = { name: LOOKUP.name, arguments: argumentsFor(entry) };
    const tool_calls = [{ index: 0, id: `call_${entry}`, type: "function", function: call }];
    return delta({ role: "assistant", tool_calls }) + chatEnding("tool_calls", tokens);
  },
  delta: delta({ content: DELTA }),
  answer: (deltas, tokens) => [deltas, chatEnding("stop", tokens)],
  results: ({ messages }) => messages.filter(({ role }) => role === "tool").map(({ content }) => content),
};

function responsesEnding(item, tokens) {
  const response = { status: "completed", output: [item], usage: { input_tokens: tokens, output_tokens: 1 } };
  return named("response.output_item.done", { item }) + named("response.completed", { response });
}

const responses = {
  call(entry, tokens) {
    const item = { type: "function_call", call_id: `call_${entry}`, name: LOOKUP.name };
    return responsesEnding({ ...item, arguments: argumentsFor(entry) }, tokens);
  },
  delta: named("response.output_text.delta", { delta: DELTA }),
  answer: (deltas, tokens) => [deltas, responsesEnding({ type: "message", content: [] }, tokens)],
  results: ({ input }) => input.flatMap(({ output }) => output ?? []),
};

const messageStart = (content_block, tokens) =>
  named("message_start", { message: { content: [], usage: { input_tokens: tokens, output_tokens: 0 } } }) +
  named("content_block_start", { index: 0, content_block });
const blockDelta = (delta) => named("content_block_delta", { index: 0, delta });
const messageEnding = (stop_reason) =>
  named("content_block_stop", { index: 0 }) +
  named("message_delta", { delta: { stop_reason }, usage: { output_tokens: 1 } }) +
  named("message_stop");

const anthropic = {
  call: (entry, tokens) =>
    messageStart({ type: "tool_use", id: `call_${entry}`, name: LOOKUP.name, input: {} }, tokens) +
    blockDelta({ type: "input_json_delta", partial_json: argumentsFor(entry) }) +
    messageEnding("tool_use"),
  delta: blockDelta({ type: "text_delta", text: DELTA }),
  answer: (deltas, tokens) => [
    messageStart({ type: "text", text: "" }, tokens),
    deltas,
    messageEnding("end_turn"),
  ],
  results: ({ messages }) =>
    messages
      .flatMap(({ content }) => content)
      .filter(({ type }) => type === "tool_result")
      .map(({ content }) => content[0].text ?? content),
};

export const WIRES = { chat, responses, anthropic };
