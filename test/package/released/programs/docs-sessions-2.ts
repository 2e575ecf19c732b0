import { createSession } from "mino-sdk";
import { z } from "zod";

await using session = await createSession();
const { output } = await session.run("Which licence does this project use?", {
  output: z.object({ licence: z.string(), path: z.string() }),
});
console.log(output.licence);
