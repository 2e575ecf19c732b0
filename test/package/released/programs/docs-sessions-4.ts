import { readFile } from "node:fs/promises";
import { createSession } from "mino-sdk";

await using session = await createSession();
const images = [{ mediaType: "image/png", base64: await readFile("bug.png", "base64") }];
const turn = session.run({ text: "Which file draws this?", images }, { signal: AbortSignal.timeout(60_000) });
session.steer("Look only under web/.");
console.log((await turn).text);
