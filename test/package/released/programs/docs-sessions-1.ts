import { createSession } from "mino-sdk";

const session = await createSession({ cwd: "." });
const { text, usage } = await session.run("Where are sessions locked?");
console.log(text, usage);
await session.close();
