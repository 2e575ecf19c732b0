import { review, toMarkdown } from "mino-sdk/review";

const result = await review({ base: "main", focus: "error handling" });
console.log(toMarkdown(result));
if (result.status === "partial" || result.findings.length > 0) process.exitCode = 1;
