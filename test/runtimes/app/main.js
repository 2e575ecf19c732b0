// Runs a session or a review in the current folder, and prints what came of it as JSON.
import { allowCommands, createSession, tool } from "mino-sdk";
import { review } from "mino-sdk/review";
import { z } from "zod/v4";

const double = tool({
  name: "double",
  description: "Double a number.",
  input: z.object({ value: z.number().min(1).describe("From 1 up.") }),
  readOnly: true,
  execute: ({ value }) => value * 2,
});

async function runSession(hosts) {
  const approve = allowCommands("touch *", "cat *", "curl *");
  const session = await createSession({ tools: [double], approve, sandbox: { hosts } });
  const { text } = await session.run("Go.");
  await session.close();
  const resumed = await createSession({ resume: session.id });
  await resumed.close();
  return { text, results: resumed.messages.filter(({ role }) => role === "tool").map(({ text }) => text) };
}

const [job, ...hosts] = process.argv.slice(2);
(job === "review" ? review() : runSession(hosts)).then((result) => console.log(JSON.stringify(result)));
