// Runs one review with the options in its argument, and prints the result with this process's peak memory.
import { readFileSync } from "node:fs";
import { review } from "../dist/review.js";
import { scriptedModel } from "../dist/testing.js";

const model = scriptedModel(() => ({ calls: [{ tool: "submit_result", input: { findings: [] } }] }));
const result = await review({ ...JSON.parse(process.argv[2]), model, explore: false, persist: false });
// The peak of getrusage would start at the size of the process that started this one.
const peakKiB = /VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1];
console.log(JSON.stringify({ ...result, peakBytes: peakKiB * 1024 }));
