import { execFileSync } from "node:child_process";
import { spawn } from "mino-sdk";

const { results } = await spawn([{ task: "Make the parser's test pass.", isolated: true }], {
  mode: "accept-edits",
});
const [{ status, patch }] = results;
if (status === "completed" && patch) execFileSync("git", ["apply"], { input: patch });
