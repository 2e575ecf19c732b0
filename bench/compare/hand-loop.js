import { INSTRUCTIONS, LOOKUP, lookup, PARAMETERS, QUESTION } from "./work.js";

const tools = [{ type: "function", function: { ...LOOKUP, parameters: PARAMETERS } }];

/** The loop that people write by hand. `send` makes one request and passes on each chunk. */
export async function handLoop(send, onText) {
  const messages = [
    { role: "system", content: INSTRUCTIONS },
    { role: "user", content: QUESTION },
  ];
  for (;;) {
    const calls = [];
    await send({ model: "scripted", messages, tools, stream: true }, (chunk) => {
      const delta = chunk.choices[0]?.delta;
      if (delta?.content) onText(delta.content);
      if (delta?.tool_calls) calls.push(...delta.tool_calls);
    });
    if (calls.length === 0) return;
    messages.push({ role: "assistant", content: null, tool_calls: calls });
    for (const call of calls) {
      messages.push({
        role: "tool",
        tool_call_id: call.id,
        content: lookup(JSON.parse(call.function.arguments)),
      });
    }
  }
}
