// Reads claims from the JSON of a file: a list of them, or a scanner's SARIF 2.1.0.
import * as z from "zod";
import { checkInput } from "../../sdk/check.js";
import { isObject } from "../../util/json.js";
import { attempt } from "../../util/paths.js";
import { ellipsize, firstLine, paragraphs } from "../../util/text.js";
import { type Claim, claimList } from "./shape.js";

const TITLE_LENGTH = 200;

const text = z.string().nullish();
const index = z.int().nullish();
const message = z.object({ text, id: text, arguments: z.array(z.string()).nullish() });
const artifact = z.object({ uri: text, uriBaseId: text, index });

const rule = z.object({
  id: text,
  fullDescription: message.nullish(),
  messageStrings: z.record(z.string(), message).nullish(),
  defaultConfiguration: z.object({ level: text }).nullish(),
});

const place = z.object({
  artifactLocation: artifact.nullish(),
  region: z.object({ startLine: z.int().nullish() }).nullish(),
});

const result = z.object({
  ruleId: text,
  ruleIndex: index,
  kind: text,
  level: text,
  baselineState: text,
  message,
  locations: z.array(z.object({ physicalLocation: place.nullish() })).nullish(),
  suppressions: z.array(z.object({ status: text })).nullish(),
});

/** A scan that failed has few results or none, and must not pass for a clean one. */
const FAILED = "The scan did not finish. Run it again";

const run = z.object({
  tool: z.object({ driver: z.object({ name: z.string(), rules: z.array(rule).nullish() }) }),
  invocations: z.array(z.object({ executionSuccessful: z.literal(true, FAILED).nullish() })).nullish(),
  originalUriBaseIds: z.record(z.string(), artifact).nullish(),
  artifacts: z.array(z.object({ location: artifact.nullish() })).nullish(),
  results: z.array(result, FAILED),
});

type Run = z.infer<typeof run>;
type Result = z.infer<typeof result>;

/** Takes parsed JSON: a list of claims, or SARIF. Of SARIF, it leaves out the results that passed or are suppressed. */
export function parseClaims(json: unknown): Claim[] {
  if (!isObject(json) || !("runs" in json)) {
    const isList = z.custom(
      Array.isArray,
      'Expected SARIF, or a list such as [{"path": …, "line": …, "title": …}]',
    );
    return checkInput(isList.pipe(claimList), json, "claims");
  }
  const { runs } = checkInput(z.object({ runs: z.array(run).min(1, FAILED) }), json, "SARIF");
  const claims = runs.flatMap((run) => run.results.filter(isAlleged).map((result) => toClaim(run, result)));
  return checkInput(claimList, claims, "claims");
}

function isAlleged({ kind, baselineState, suppressions }: Result): boolean {
  const isSuppressed =
    suppressions?.length && suppressions.every(({ status }) => (status ?? "accepted") === "accepted");
  return !isSuppressed && baselineState !== "absent" && kind !== "pass" && kind !== "notApplicable";
}

function toClaim(run: Run, result: Result): Claim {
  const { name, rules } = run.tool.driver;
  const rule = rules?.[result.ruleIndex ?? -1] ?? rules?.find(({ id }) => id === result.ruleId);
  const { text, id, arguments: values } = result.message;
  const template = text ?? rule?.messageStrings?.[id ?? ""]?.text ?? "";
  const words = template.replace(/\{(\d+)\}/g, (whole, index) => values?.[index] ?? whole).trim();
  const source = [name, result.ruleId ?? rule?.id].filter(Boolean).join(" ");
  const title = ellipsize(firstLine(words), TITLE_LENGTH) || source;
  // Ruff gives a whole page of its manual here.
  const description = rule?.fullDescription?.text?.trim().split(/\n\s*\n/)[0];
  const { artifactLocation, region } = result.locations?.[0]?.physicalLocation ?? {};
  const level = result.level ?? rule?.defaultConfiguration?.level;
  return {
    path: pathOf(run, run.artifacts?.[artifactLocation?.index ?? -1]?.location ?? artifactLocation ?? {}),
    line: region?.startLine || undefined,
    title,
    body: paragraphs(
      words !== title && words,
      `Reported by ${source}.`,
      description !== words && description,
    ),
    // Some scanners call everything an error, and others a warning.
    severity: level === "note" || level === "none" ? "minor" : "major",
  };
}

function pathOf({ originalUriBaseIds }: Run, { uri, uriBaseId }: z.infer<typeof artifact>): string {
  const base = originalUriBaseIds?.[uriBaseId ?? ""]?.uri ?? "";
  const path = (uri?.startsWith("file:") ? uri : base + (uri ?? "")).replace(/^file:(\/\/[^/]*)?/, "");
  // Semgrep writes a path as it is, in which a percent sign is only that.
  return attempt(() => decodeURIComponent(path)) ?? path;
}
