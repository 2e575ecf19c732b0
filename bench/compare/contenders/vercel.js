import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { stepCountIs, streamText, tool } from "ai";
import { z } from "zod";
import { INSTRUCTIONS, LOOKUP, lookup, QUESTION } from "../work.js";

export function connect(baseURL) {
  const options = {
    model: createOpenAICompatible({ name: "local", baseURL })("scripted"),
    instructions: INSTRUCTIONS,
    prompt: QUESTION,
    tools: {
      [LOOKUP.name]: tool({
        description: LOOKUP.description,
        inputSchema: z.object({ entry: z.number() }),
        execute: lookup,
      }),
    },
    stopWhen: stepCountIs(1000),
  };
  return async (onText) => {
    for await (const text of streamText(options).textStream) onText(text);
  };
}
