import { answerQuestion, runPrompt } from "./answer.js";
import { chooseJob } from "./events.js";
import { connect, explain } from "./github.js";
import { readInputs, withInputNames } from "./inputs.js";
import { inert } from "./markdown.js";
import { reviewPull } from "./review.js";
import { addJobSummary, fail, skip } from "./runner.js";
import { redact } from "./secrets.js";

async function main(signal: AbortSignal): Promise<void> {
  const inputs = readInputs();
  const github = () => connect(inputs.githubToken, signal);
  const job = await chooseJob(inputs, github);
  switch (job.kind) {
    case "skip":
      return skip(job.reason);
    case "prompt":
      return runPrompt(job, inputs, signal);
    case "question":
      return answerQuestion(job, inputs, github(), signal);
    case "review":
      return reviewPull(job, inputs, github(), signal);
  }
}

// The runner cancels a job with these, and the throw-away checkout is to go then too.
const cancel = new AbortController();
for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => cancel.abort());

await main(cancel.signal).catch((error) => {
  const message = withInputNames(explain(error));
  fail(message);
  addJobSummary(`**Mino failed.** ${inert(redact(message), 4000)}`);
});
