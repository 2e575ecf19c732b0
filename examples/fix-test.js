// Fixes a failing test with nobody watching. The agent can change src/, and so cannot bend the test.
import { allowEdits, allowTools, createSession } from "mino-sdk";
import { print } from "./terminal.js";
import { watchTests } from "./watch-tests.js";

const [command = "npm test"] = process.argv.slice(2);
const tests = watchTests(command);

const session = await createSession({
  approve: [allowEdits("src/**"), allowTools("bash")],
  // Otherwise a command could write what the file tools may not.
  sandbox: { project: "read" },
  onEvent: tests.onEvent,
});
const { text } = await session.run(
  `A test fails. Fix its cause under src/. After your last edit, run exactly: ${command}`,
);
await session.close();

print(`${text}\n\n${command}: ${tests.verdict()}`);
if (tests.verdict() !== "passed") process.exitCode = 1;
