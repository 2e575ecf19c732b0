import { createSession, jsonSchema, openaiModel, tool } from "../../../dist/index.js";
import { INSTRUCTIONS, LOOKUP, PARAMETERS, QUESTION } from "../work.js";

export function connect(baseURL, { api, lookup }, { input = jsonSchema(PARAMETERS), persist = false } = {}) {
  const options = {
    model: openaiModel({ model: "scripted", baseURL, api }),
    instructions: INSTRUCTIONS,
    tools: [tool({ ...LOOKUP, input, readOnly: true, execute: lookup })],
    allowedTools: [LOOKUP.name],
    limits: { requests: 1000, toolCalls: 1000 },
    persist,
  };
  return async (onText) => {
    const session = await createSession(options);
    for await (const event of session.stream(QUESTION)) if (event.type === "text") onText(event.text);
    await session.close();
  };
}
