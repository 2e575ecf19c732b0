// The hidden first line of each of our comments. This is a stored format: see docs/action.md.
import { deflateRawSync, inflateRawSync } from "node:zlib";
import type { Finding } from "mino-sdk/review";
import { z } from "zod";
import { clip } from "./markdown.js";

type Kind = "summary" | "review" | "finding" | "fixed" | "answer";

/** The state's share of the summary comment. */
export const STATE_BYTES = 30_000;
/** How much of each text a finding keeps: the first of these with which the state fits. */
const TEXT_LENGTHS = [4000, 1000, 250, 60];

const findingFields = z.object({
  id: z.string(),
  agent: z.string(),
  path: z.string(),
  startLine: z.number().optional(),
  quote: z.string(),
  severity: z.enum(["critical", "major", "minor"]),
  title: z.string(),
  body: z.string(),
  verified: z.boolean(),
});
const stateSchema = z.object({
  /** The branch that the pull request was to merge into. */
  base: z.string(),
  /** The last commit that was reviewed completely, if any. */
  head: z
    .string()
    .regex(/^[0-9a-f]{40,64}$/)
    .nullable(),
  findings: z.array(
    z.discriminatedUnion("inDiff", [
      findingFields.extend({ inDiff: z.literal(true), line: z.number() }),
      findingFields.extend({ inDiff: z.literal(false), line: z.number().nullable() }),
    ]),
  ),
});
export type State = z.infer<typeof stateSchema>;

export function marker(kind: Kind, value: string | number): string {
  return `<!-- mino:${kind} v1 ${value} -->`;
}

/** Only the very start counts: further down, a comment may quote what anyone wrote. */
export function readMarker(body: string | undefined, kind: Kind) {
  const [, found, version, value] = body?.match(/^<!-- mino:(\w+) v(\d+) (\S+) -->/) ?? [];
  return found === kind && value ? { version: Number(version), value } : undefined;
}

/** Undefined for a damaged marker, or a later version's. */
export function readState(body: string | undefined): State | undefined {
  const found = readMarker(body, "summary");
  if (found?.version !== 1) return undefined;
  try {
    return stateSchema.parse(JSON.parse(inflateRawSync(Buffer.from(found.value, "base64")).toString()));
  } catch {
    return undefined;
  }
}

/**
 * Shortens the findings' texts until the state fits. If even that fails, the least severe give way and no
 * commit counts as reviewed, so that the next run looks for them again in the whole change.
 */
export function stateMarker(state: State): string {
  for (const length of TEXT_LENGTHS) {
    const findings = state.findings.map((finding) => shorten(finding, length));
    const packed = deflateRawSync(JSON.stringify({ ...state, findings })).toString("base64");
    if (packed.length <= STATE_BYTES) return marker("summary", packed);
  }
  const findings = state.findings.slice(0, Math.floor(state.findings.length * 0.75));
  return stateMarker({ ...state, head: null, findings });
}

/** A quote is never cut, as it is what finds the line again. */
function shorten(finding: Finding, length: number): Finding {
  const { suggestion, evidence, ...rest } = finding;
  return { ...rest, title: clip(finding.title, length), body: clip(finding.body, length) };
}
