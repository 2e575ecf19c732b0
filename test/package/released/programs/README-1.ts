import { allowEdits, allowTools, createSession } from "mino-sdk";

const session = await createSession({
  approve: [allowEdits("src/**"), allowTools("bash")],
  sandbox: { project: "read" }, // so that commands cannot edit either
});
const { text } = await session.run("Make the failing test pass.");
console.log(text);
await session.close();
