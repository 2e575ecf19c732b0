import { createSession } from "mino-sdk";

await using session = await createSession();
for await (const event of session.stream("Explain the build.")) {
  if (event.type === "text") process.stdout.write(event.text);
}
