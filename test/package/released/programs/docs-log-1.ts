import { createSession, listSessions } from "mino-sdk";

const [latest] = await listSessions({ cwd: "." });
await using session = await createSession({ resume: latest.id });
if (session.unknownCalls.length > 0) {
  console.log("These may have run:", session.unknownCalls);
  await session.acknowledge();
}
await session.run("Where were we?");
