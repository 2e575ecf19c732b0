// read_file at the end of a 1 GB file: the peak memory of the whole process, and how the time grows.
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createSession } from "../dist/index.js";
import { scriptedModel } from "../dist/testing.js";
import { goal, inTurns } from "./measure.js";

const LINES_PER_MEGABYTE = 20_000;
const cwd = mkdtempSync(join(tmpdir(), "mino-bench-"));

/** Writes a file, and returns a function that reads its last line. */
function lastLineOf(path, megabytes, lineEnd = "\n") {
  const megabyte = Buffer.alloc(1e6, "x".repeat(49) + lineEnd);
  for (let written = 0; written < megabytes; written++) appendFileSync(join(cwd, path), megabyte);
  appendFileSync(join(cwd, path), "\nthe end\n");
  const offset = (lineEnd === "\n" ? megabytes * LINES_PER_MEGABYTE : 0) + 2;
  return async () => {
    const model = scriptedModel([{ calls: [{ tool: "read_file", input: { path, offset } }] }, "Done."]);
    const session = await createSession({ cwd, model, persist: false });
    await session.run("Read it.");
    await session.close();
    const { text } = model.requests[1].messages.at(-1);
    if (text !== `${offset}\tthe end`) throw new Error(`Wrong result: ${text}`);
  };
}

try {
  const readers = {
    small: lastLineOf("small.txt", 100),
    large: lastLineOf("large.txt", 1000),
    oneLine: lastLineOf("one-line.txt", 200, " "),
  };
  const { small, large } = await inTurns(readers, { rounds: 5 });
  goal("read_file, time at 1 GB over time at 100 MB", large / small, 12, `${large.toFixed(0)} ms at 1 GB`);
  goal("read_file, peak memory in MB", (process.resourceUsage().maxRSS * 1024) / 1e6, 150);
} finally {
  rmSync(cwd, { recursive: true });
}
