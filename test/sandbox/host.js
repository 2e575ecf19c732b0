// Has a scripted model make the call in JOB, prints its result, and never closes the session.
import { createSession } from "mino-sdk";
import { scriptedModel } from "mino-sdk/testing";

const { tool, input, abortAfterMs, ...options } = JSON.parse(process.env.JOB);
const session = await createSession({
  model: scriptedModel([{ calls: [{ tool, input }] }, "Done."]),
  mode: "bypass",
  onEvent: (event) => event.type === "tool_result" && console.log(event.output),
  ...options,
});
const signal = abortAfterMs && AbortSignal.timeout(abortAfterMs);
await session.run("Go.", { signal }).catch((error) => console.log(error.code));
