import { review } from "mino-sdk/review";

const first = await review({ head: "HEAD~" });
const head = first.status === "completed" ? first.head : null;
const second = await review({ head: "HEAD", previous: { head, findings: first.findings } });
console.log(second.fixed.length, "fixed,", second.findings.length, "open");
