import { A as AgentDefinition, S as SessionOptions } from './types-DqUgqV3T.js';
import { U as Usage, R as RunResult } from './results-B2TJs8t0.js';
import 'zod';
import './model-BK9ToiuF.js';

/** explorer, reviewer and verifier; pass them as `agents` to use them in any session. */
declare const builtinAgents: readonly AgentDefinition[];

type Severity = "critical" | "major" | "minor";
interface Review {
    /** "partial": some file that should have been reviewed was not; `problems` says why. */
    status: "completed" | "partial";
    /** The id of the merge base. */
    base: string;
    /** The id of the head commit; null for the working tree. */
    head: string | null;
    /** All that are open, earlier ones included, most severe first. */
    findings: Finding[];
    refuted: Finding[];
    fixed: Finding[];
    reviewed: string[];
    skipped: {
        path: string;
        reason: string;
    }[];
    problems: string[];
    /** Worth knowing, such as that no sandbox was available. */
    notes: string[];
    usage: Usage;
    usageByAgent: Record<string, Usage>;
}
/** `line` is in the head version; null when the finding could not be placed. */
type Finding = FindingFields & 
/** Its lines lie in one hunk of the diff from the merge base, so a comment can sit on them. */
({
    inDiff: true;
    line: number;
} | {
    inDiff: false;
    line: number | null;
});
interface FindingFields {
    /** Stays the same when the code around it moves or the wording changes. */
    id: string;
    agent: string;
    path: string;
    startLine?: number;
    quote: string;
    severity: Severity;
    title: string;
    body: string;
    /** Replacement for exactly those lines. */
    suggestion?: string;
    verified: boolean;
    evidence?: string;
}

interface ReviewOptions extends Pick<SessionOptions, "cwd" | "model" | "agents" | "agentDirs" | "contextFiles" | "tools" | "mcpServers" | "guard" | "limits" | "home" | "persist" | "onEvent"> {
    /** Default: the remote's default branch, else `main`, else `master`. */
    base?: string;
    /** Default: the working tree, uncommitted and untracked files included. */
    head?: string;
    /** An earlier review of this change: check its findings again, and look only at what is new since `head`, if any. */
    previous?: {
        head: string | null;
        findings: readonly Finding[];
    };
    /** Default: `reviewer`, and every role whose name ends in `-reviewer`. */
    reviewers?: readonly string[];
    /** The author's account of the change. Untrusted. */
    description?: string;
    /** What to look for, from the person who runs the review. */
    focus?: string;
    /** Globs of files to skip. */
    exclude?: readonly string[];
    /** Has `explorer` report on each part first. Default true. */
    explore?: boolean;
    /** Has `verifier` try to refute each new finding. Default true. */
    verify?: boolean;
    /** Without it, no role gets `bash`. Default true. */
    commands?: boolean;
    /** Default "minor". */
    minSeverity?: Severity;
    signal?: AbortSignal;
}

/** Answers a question about the change, under the same confinement as a review. */
declare function ask(question: string, options?: ReviewOptions): Promise<RunResult>;

/** The review as a report. What a model or the change wrote in it cannot mention, link or hide anything. */
declare function toMarkdown(review: Review): string;

/** Reviews a change in a throw-away checkout. Rejects if the model could review none of it. */
declare function review(options?: ReviewOptions): Promise<Review>;

/** The open findings as SARIF 2.1.0, with one rule for each role. A partial review is an unsuccessful run. */
declare function toSarif(review: Review): object;

export { type Finding, type Review, type ReviewOptions, type Severity, ask, builtinAgents, review, toMarkdown, toSarif };
