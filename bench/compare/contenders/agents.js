import { Agent, OpenAIProvider, Runner, setTracingDisabled, tool } from "@openai/agents";
import { z } from "zod";
import { INSTRUCTIONS, LOOKUP, lookup, QUESTION } from "../work.js";

// By default it sends traces to OpenAI.
setTracingDisabled(true);

export function connect(baseURL) {
  const modelProvider = new OpenAIProvider({ baseURL, apiKey: "unused", useResponses: false });
  const runner = new Runner({ modelProvider, tracingDisabled: true });
  const tools = [tool({ ...LOOKUP, parameters: z.object({ entry: z.number() }), execute: lookup })];
  const agent = new Agent({ name: "bench", model: "scripted", instructions: INSTRUCTIONS, tools });
  return async (onText) => {
    const result = await runner.run(agent, QUESTION, { stream: true, maxTurns: 1000 });
    for await (const text of result.toTextStream()) onText(text);
    await result.completed;
  };
}
