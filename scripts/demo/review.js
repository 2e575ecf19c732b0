// What the scripted model says in each role. The tools that it calls are real, and so are their results.
import { BAD_LINE, GOOD_LINE } from "./project.js";

const SCRIPT = `node --input-type=module -e '
import { exportOrders } from "./src/orders.js";
const { length } = exportOrders(Array(120).fill({}));
console.log("exported", length, "of 120 orders");
process.exit(length === 120 ? 0 : 1)'`;

const SUMMARY = "pageCount now rounds the number of pages down instead of up.";

const FINDING = {
  path: "src/pages.js",
  line: 2,
  start_line: null,
  quote: BAD_LINE,
  severity: "major",
  title: "The last page is lost unless it is full",
  body: "pageCount now rounds down, so exportOrders silently drops the orders on a last, partial page.",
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
    return first
      ? submit({ summary: SUMMARY, findings: [FINDING] })
      : { tool: "read_file", input: { path: "src/orders.js" } };
  }
  const verdict = { verdict: "confirmed", evidence: "120 / 50 rounds down to 2." };
  return submit(sandboxed ? { ...verdict, script: SCRIPT } : verdict);
}
