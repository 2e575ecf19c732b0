// The two jobs that end in a text: the input `prompt`, and a question in a comment.
import { createSession, listAgents, type Usage } from "mino-sdk";
import { ask } from "mino-sdk/review";
import { offeredBuiltins } from "../review/roles/offered.js";
import type { JobOf } from "./events.js";
import { CANNOT_WRITE, type GitHub, isForbidden } from "./github.js";
import type { Inputs } from "./inputs.js";
import { inert } from "./markdown.js";
import { marker } from "./markers.js";
import { mayRunCommands, prepareChange, sessionOptions } from "./options.js";
import { openConversation } from "./pull.js";
import { COMMENT_BYTES } from "./report.js";
import { addJobSummary, JOB_SUMMARY_BYTES, log, setOutputs, warn } from "./runner.js";
import { redact } from "./secrets.js";

export async function runPrompt({ prompt, fork }: JobOf<"prompt">, inputs: Inputs, signal: AbortSignal) {
  const options = sessionOptions(inputs);
  await using session = await createSession({
    ...options,
    mode: "bypass",
    sandbox: { ...inputs.sandbox, use: "required" },
    agents: offeredBuiltins(await listAgents(options)),
    guard: ({ tool }) =>
      tool === "bash" && !mayRunCommands(inputs, fork) ? "This run allows no commands." : undefined,
    // A role that runs the whole task gets the room that a session has for it.
    limits: { ...options.limits, ...(inputs.agent && { subagentRequests: 50, subagentToolCalls: 200 }) },
  });
  if (!inputs.agent) return show(await session.run(prompt, { signal }));
  const { results } = await session.spawn([{ task: prompt, agent: inputs.agent }], { signal });
  for (const result of results) {
    if (result.status !== "completed") throw new Error(result.error.message);
    show(result);
  }
}

export async function answerQuestion(
  job: JobOf<"question">,
  inputs: Inputs,
  github: GitHub,
  signal: AbortSignal,
) {
  const answer = await ask(job.question, await prepareChange(inputs, job.pull, signal));
  show(answer);
  if (inputs.dryRun) return;
  const conversation = await openConversation(github, job.pull.number);
  const start = marker("answer", job.commentId);
  const footer = `<sub>Mino, at ${job.pull.head.sha}.</sub>`;
  await conversation
    .putComment(start, `${start}\n${inert(redact(answer.text), COMMENT_BYTES)}\n\n${footer}`)
    .catch((error) => {
      if (!isForbidden(error)) throw error;
      warn(`${CANNOT_WRITE} The answer is in the job summary.`);
    });
}

function show(answer: { text: string; usage: Usage }): void {
  const text = redact(answer.text);
  const { inputTokens, cachedTokens, outputTokens } = answer.usage;
  const tokens = `Tokens: ${inputTokens} in (${cachedTokens} cached), ${outputTokens} out.`;
  log(text);
  addJobSummary(`## Mino\n\n${inert(text, JOB_SUMMARY_BYTES)}\n\n${tokens}`);
  setOutputs({ status: "completed", text });
}
