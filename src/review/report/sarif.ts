import { paragraphs } from "../../util/text.js";
import type { Finding, Review } from "../types.js";
import { howChecked, proofLine } from "./proof-wording.js";
import { redactReview } from "./redact.js";
import { artifactChanges, artifactLocation } from "./sarif-fix.js";

const LEVELS = { critical: "error", major: "warning", minor: "note" };

/** The open findings as SARIF 2.1.0, with one rule for each role. A partial review is an unsuccessful run. */
export function toSarif(given: Review): object {
  const review = redactReview(given);
  const roles = [...new Set(review.findings.map(({ agent }) => agent))];
  const rules = roles.map((id) => ({ id, shortDescription: { text: `Found by the ${id} role` } }));
  const base = review.base.slice(0, 7);
  // Every result becomes an alert, so what is to raise none is a notification.
  const aside =
    (label: string, words = describe) =>
    (finding: Finding) => ({
      level: "note",
      message: plainMessage(`${label}: ${words(finding, base)}`),
      locations: locationsOf(finding),
    });
  const invocation = {
    executionSuccessful: review.status === "completed",
    toolExecutionNotifications: [
      ...review.problems.map((text) => ({ level: "error", message: plainMessage(text) })),
      ...(review.questions ?? []).map(aside("Question")),
      ...(review.unproved ?? []).map(aside("Not proved")),
      ...(review.preexisting ?? []).map(aside("There before this change")),
      ...(review.claims ? review.refuted : []).map(
        aside("Refuted", ({ title, evidence }) => paragraphs(title, evidence)),
      ),
    ],
  };
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [
      {
        tool: { driver: { name: "Mino", rules } },
        invocations: [invocation],
        columnKind: "utf16CodeUnits",
        results: review.findings.map((finding) => resultOf(finding, base)),
      },
    ],
  };
}

function resultOf(finding: Finding, base: string) {
  const { id, agent, severity, verified, proof, alsoAt } = finding;
  const description = { text: "The proof's script passes with this fix." };
  return {
    ruleId: agent,
    level: LEVELS[severity],
    message: plainMessage(describe(finding, base)),
    locations: locationsOf(finding),
    ...(alsoAt && { relatedLocations: alsoAt.flatMap(locationsOf).map((place, id) => ({ id, ...place })) }),
    // Code scanning reads only the second name.
    partialFingerprints: { "minoFinding/v1": id, primaryLocationLineHash: id },
    ...(proof?.fix && { fixes: [{ description, artifactChanges: artifactChanges(proof.fix.patch) }] }),
    properties: {
      severity,
      verified,
      proved: Boolean(proof),
      ...(proof && { script: proof.script, ...(proof.standIns && { standIns: proof.standIns }) }),
    },
  };
}

function describe(finding: Finding, base: string): string {
  return paragraphs(`${finding.title} (${howChecked(finding)})`, finding.body, proofLine(finding, base));
}

function locationsOf({ path, line, startLine }: Pick<Finding, "path" | "line" | "startLine">) {
  // Code scanning shows only results that have a line.
  const region = { startLine: startLine ?? line ?? 1, endLine: line ?? 1 };
  return [{ physicalLocation: { artifactLocation: artifactLocation(path), region } }];
}

/** Even in plain text, SARIF reads `[text](target)` as a link. */
function plainMessage(text: string) {
  return { text: text.replaceAll("](", "] (") };
}
