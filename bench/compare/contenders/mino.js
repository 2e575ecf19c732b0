import { createSession, openaiModel, tool } from "../../../dist/index.js";
// The copy that Mino loads, as in a user's project, and not the peers'.
import { z } from "../../../node_modules/zod/index.js";
import { INSTRUCTIONS, LOOKUP, lookup, QUESTION } from "../work.js";

export function connect(baseURL, persist = false) {
  const options = {
    model: openaiModel({ model: "scripted", baseURL }),
    instructions: INSTRUCTIONS,
    tools: [tool({ ...LOOKUP, input: z.object({ entry: z.number() }), readOnly: true, execute: lookup })],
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
