// The summary comment's marker saves the next run work. Runs overwrite it, so no open finding is kept only there.
import * as z from "zod";
import { storedFinding } from "../../review/stored-finding.js";
import { SEVERITIES } from "../../review/types.js";
import { forStorage, marker, pack, readMarker, unpack } from "./markers.js";

export const SUMMARY_START = "<!-- mino:summary ";

/** The state may take this much of the summary comment. */
export const STATE_BYTES = 30_000;

const findings = z.array(storedFinding).default([]);
/** Git's id of an entry's file as it was then. */
const blob = z.string().optional();
const asides = z.array(storedFinding.and(z.object({ blob }))).default([]);

const stateSchema = z.object({
  /** The branch that the pull request was to merge into. */
  base: z.string(),
  /** The commit that was reviewed, if the review was complete. */
  head: z.nullable(z.string().regex(/^[0-9a-f]{40,64}$/)),
  /** The severities of the findings that are open and not dismissed, for a run that has no model. */
  severities: z.array(z.enum(SEVERITIES)).optional(),
  fingerprints: z.array(z.string()).default([]),
  findings,
  fixed: findings,
  unproved: findings,
  withdrawn: findings.optional(),
  questions: asides,
  preexisting: asides,
  trivia: z.array(z.object({ path: z.string(), line: z.number(), text: z.string(), blob })).default([]),
});

export type ReviewState = z.infer<typeof stateSchema>;

/** Returns undefined for a damaged marker, or one of a later version. */
export function readState(body: string | undefined): ReviewState | undefined {
  const found = readMarker(body, "summary");
  return found?.version === 1 ? unpack(stateSchema, found.value) : undefined;
}

export function stateMarker(state: ReviewState): string {
  const lists = ["findings", "fixed", "unproved", "questions", "preexisting"] as const;
  const stored = Object.fromEntries(lists.map((name) => [name, state[name].map(forStorage)]));
  const packed = pack({ ...state, ...stored });
  return packed.length <= STATE_BYTES ? marker("summary", packed) : stateMarker(smaller(state));
}

/** Gives up first trivia, and what other comments hold too. Whatever else goes is found again by a new review. */
function smaller(state: ReviewState): ReviewState {
  const half = <T>(list: T[]) => list.slice(0, list.length / 2);
  const { findings, fixed, unproved, questions, fingerprints } = state;
  if (state.trivia.length > 0) return { ...state, trivia: [] };
  if (findings.length > 0) return { ...state, findings: half(findings) };
  if (fixed.length > 0) return { ...state, fixed: half(fixed) };
  if (state.preexisting.length > 0) return { ...state, preexisting: half(state.preexisting) };
  if (unproved.length + questions.length === 0) return { ...state, fingerprints: half(fingerprints) };
  return { ...state, unproved: half(unproved), questions: half(questions), fingerprints: [] };
}
