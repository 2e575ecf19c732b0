// What the scripted model says in each role. The tools that it calls are real, and so are their results.
import { BAD_LINE, GOOD_LINE } from "./project.js";

const EXPERIMENT = `node --input-type=module -e '
import { exportOrders } from "./src/orders.js";
console.log("exported", exportOrders(Array(120).fill({})).length, "of 120 orders")'`;

const FINDING = {
  path: "src/pages.js",
  line: 2,
  start_line: null,
  quote: BAD_LINE,
  severity: "major",
  title: "The last page is lost unless it is full",
  body: "pageCount now rounds down. exportOrders (src/orders.js:5) loops up to it, so with 120 orders it reads two pages of 50 and silently drops the other 20.",
  suggestion: GOOD_LINE,
};

const submit = (input) => ({ tool: "submit_result", input });

export function reviewScript({ role, results: [first] }, { sandboxed }) {
  if (role === "explorer") {
    return first
      ? `pageCount is used here:\n${first}`
      : { tool: "search_files", input: { pattern: "pageCount" } };
  }
  if (role === "reviewer") {
    return first ? submit({ findings: [FINDING] }) : { tool: "read_file", input: { path: "src/orders.js" } };
  }
  if (!sandboxed)
    return submit({ verdict: "confirmed", evidence: "By reading alone: 120 / 50 rounds down to 2." });
  if (!first) return { tool: "bash", input: { command: EXPERIMENT } };
  return submit({
    verdict: "confirmed",
    evidence: `Ran exportOrders in the sandbox: ${first.split("\n")[0]}.`,
  });
}
