import type { Finding, Review } from "../types.js";

const LEVELS = { critical: "error", major: "warning", minor: "note" };

/** The open findings as SARIF 2.1.0, with one rule for each role. A partial review is an unsuccessful run. */
export function toSarif(review: Review): object {
  const roles = [...new Set(review.findings.map(({ agent }) => agent))];
  const rules = roles.map((id) => ({ id, shortDescription: { text: `Found by the ${id} role` } }));
  const invocation = {
    executionSuccessful: review.status === "completed",
    toolExecutionNotifications: review.problems.map((text) => ({
      level: "error",
      message: plainMessage(text),
    })),
  };
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [
      {
        tool: { driver: { name: "Mino", rules } },
        invocations: [invocation],
        results: review.findings.map(resultOf),
      },
    ],
  };
}

function resultOf({ id, agent, path, line, startLine, severity, title, body, verified }: Finding) {
  const uri = Buffer.from(path).toString().split("/").filter(Boolean).map(encodeURIComponent).join("/");
  // Code scanning shows only results that have a line.
  const region = { startLine: startLine ?? line ?? 1, endLine: line ?? 1 };
  return {
    ruleId: agent,
    level: LEVELS[severity],
    message: plainMessage(`${title}\n\n${body}`),
    locations: [{ physicalLocation: { artifactLocation: { uri: uri || "." }, region } }],
    partialFingerprints: { "minoFinding/v1": id },
    properties: { severity, verified },
  };
}

/** Even in plain text, SARIF reads `[text](target)` as a link. */
function plainMessage(text: string) {
  return { text: text.replaceAll("](", "] (") };
}
