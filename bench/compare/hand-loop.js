// The loops that people write by hand, one for each API. `send` makes one request and passes on each event.
import { INSTRUCTIONS, LOOKUP, PARAMETERS, QUESTION } from "./work.js";

const common = { model: "scripted", stream: true };

async function chat(send, lookup, onText) {
  const tools = [{ type: "function", function: { ...LOOKUP, parameters: PARAMETERS } }];
  const messages = [
    { role: "system", content: INSTRUCTIONS },
    { role: "user", content: QUESTION },
  ];
  for (;;) {
    const calls = [];
    await send({ ...common, messages, tools }, (chunk) => {
      const delta = chunk.choices[0]?.delta;
      if (delta?.content) onText(delta.content);
      if (delta?.tool_calls) calls.push(...delta.tool_calls);
    });
    if (calls.length === 0) return;
    messages.push({ role: "assistant", content: null, tool_calls: calls });
    for (const call of calls) {
      const content = lookup(JSON.parse(call.function.arguments));
      messages.push({ role: "tool", tool_call_id: call.id, content });
    }
  }
}

async function responses(send, lookup, onText) {
  const tools = [{ type: "function", ...LOOKUP, parameters: PARAMETERS }];
  const input = [{ role: "user", content: QUESTION }];
  for (;;) {
    let output;
    await send({ ...common, instructions: INSTRUCTIONS, input, tools, store: false }, (event) => {
      if (event.type === "response.output_text.delta") onText(event.delta);
      if (event.type === "response.completed") output = event.response.output;
    });
    const calls = output.filter(({ type }) => type === "function_call");
    if (calls.length === 0) return;
    input.push(...output);
    for (const { call_id, arguments: json } of calls)
      input.push({ type: "function_call_output", call_id, output: lookup(JSON.parse(json)) });
  }
}

async function anthropic(send, lookup, onText) {
  const tools = [{ ...LOOKUP, input_schema: PARAMETERS }];
  const messages = [{ role: "user", content: QUESTION }];
  for (;;) {
    const calls = [];
    await send({ ...common, max_tokens: 1024, system: INSTRUCTIONS, messages, tools }, (event) => {
      if (event.content_block?.type === "tool_use") calls.push({ ...event.content_block, input: "" });
      if (event.delta?.type === "input_json_delta") calls.at(-1).input += event.delta.partial_json;
      if (event.delta?.type === "text_delta") onText(event.delta.text);
    });
    if (calls.length === 0) return;
    for (const call of calls) call.input = JSON.parse(call.input);
    const results = calls.map(({ id, input }) => {
      return { type: "tool_result", tool_use_id: id, content: lookup(input) };
    });
    messages.push({ role: "assistant", content: calls }, { role: "user", content: results });
  }
}

export const HAND_LOOPS = { chat, responses, anthropic };
