import type { Usage } from "../sdk/core/usage.js";

/** Most severe first. */
export const SEVERITIES = ["critical", "major", "minor"] as const;

export type Severity = (typeof SEVERITIES)[number];

export interface Review {
  /** "partial": some file that should have been reviewed was not; `problems` says why. */
  status: "completed" | "partial";
  /** The id of the merge base. */
  base: string;
  /** The id of the head commit; null for the working tree. */
  head: string | null;
  /** What the change does, in a few sentences. A model wrote it. */
  summary?: string;
  /** How many `claims` were given. Each is in one of the next four lists, and no file was reviewed. */
  claims?: number;
  /** All that are open, earlier ones included, most severe first. */
  findings: Finding[];
  /** With `requireProof`, the findings that have no proof. */
  unproved?: Finding[];
  /** Harm that reproduces, but may be meant. */
  questions?: Finding[];
  /** Serious defects that the change did not cause, which the verifier confirmed. They never hold a gate. */
  preexisting?: Finding[];
  /** Harmless mistakes, such as a misspelt name, in a reviewer's words. Nothing has checked them. */
  trivia?: { path: string; line: number; text: string }[];
  /** New findings that the verifier refuted. */
  refuted: Finding[];
  /** Findings of `previous` that are gone. A later review reopens one whose defect comes back. */
  fixed: Finding[];
  /** The changed files that were reviewed. The others are in `skipped`. */
  reviewed: string[];
  skipped: { path: string; reason: string }[];
  /** Stand for each file's diff that has been reviewed, with the roles and settings that saw it. For `previous`. */
  fingerprints?: string[];
  problems: string[];
  /** Worth knowing, such as that no sandbox was available. */
  notes: string[];
  usage: Usage;
  usageByAgent: Record<string, Usage>;
}

/** `line` is in the head version; null when the finding could not be placed. */
export type Finding = FindingFields &
  /** Its lines lie in one hunk of the diff from the merge base, so a comment can sit on them. */
  ({ inDiff: true; line: number } | { inDiff: false; line: number | null });

export interface FindingFields {
  /** Stands for one claim about one line. It stays the same when the code around it moves, and through `previous`. */
  id: string;
  /** The role that found it. */
  agent: string;
  path: string;
  /** The first line of a range that ends at `line`. */
  startLine?: number;
  quote: string;
  /** Other lines of the head that the same defect involves. */
  alsoAt?: { path: string; line: number; quote: string }[];
  severity: Severity;
  title: string;
  body: string;
  /** Replacement for exactly those lines. "" deletes them, and "\n" leaves one blank line. */
  suggestion?: string;
  /** The verifier confirmed it. Only `proof` shows that anything ran. */
  verified: boolean;
  evidence?: string;
  proof?: Proof;
  /** Why there is no `proof`, if a script was tried or `requireProof` is set. */
  whyUnproved?: string;
  /** Where it was found. Later reviews compare the code with that. */
  origin?: Origin;
  /** In a fixed finding, ids of the changed lines that mended it. Later reviews see whether those last. */
  mendedBy?: string[];
}

export interface Origin {
  /** Null for the working tree. */
  commit: string | null;
  path: string;
  line: number | null;
  startLine?: number;
}

/** Mino ran all of this itself. The script failed on `head`, and passed with `fix` or with the file put back. */
export interface Proof {
  /** Bash, run at the top of the repository. It exits with 0 when the code behaves. */
  script: string;
  head: ProofRun;
  /** If it passed, the defect is a regression. */
  base: ProofRun;
  /** Only a fix with which the script passed. `patch` is input for `git apply` on the head. */
  fix?: ProofRun & { patch: string };
  /** The script passed on the head with only the finding's file put back as the base has it. */
  passesReverted?: boolean;
  /** The reviewer's suggestion did not make the script pass, so the finding does not offer it. */
  suggestionFailed?: boolean;
  /** What the script replaces with a stand-in, in the verifier's words. */
  standIns?: string[];
  /** A regression test that the script writes and runs, and that `--fix` adds. Its file is new. */
  test?: { path: string; content: string };
  /** Tests have been altered since the proof, so the script ran with the tests as they were then. */
  withEarlierTests?: boolean;
}

export interface ProofRun {
  passed: boolean;
  output: string;
}

/** A finding, with the verifier's verdict on it. */
export interface Judged {
  finding: Finding;
  outcome: "open" | "refuted" | "question" | "preexisting";
}
