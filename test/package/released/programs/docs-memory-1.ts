import { allowTools, createSession } from "mino-sdk";

await using session = await createSession({ memory: true, approve: allowTools("memory_save") });
await session.run("Remember that I indent with tabs.");
