// The pull request flow knows a host, such as GitHub, only through these types.
import type { ReviewOptions } from "mino-sdk/review";

export interface Forge {
  name: string;
  /** These git settings let a fetch from the host authenticate. */
  gitConfig: Record<string, string>;
  /** These sentences say which permission to give a token that was refused. */
  advice: { cannotFetch: string; cannotComment: string };
  isForbidden(error: unknown): boolean;
  lineUrl(commit: string, path: string, line: number): string;
  hasWriteAccess(login: string): Promise<boolean>;
  readPull(number: number): Promise<PullRequest>;
  openDiscussion(number: number): Promise<Discussion>;
}

/** `base` and `head` are commits, and `branch` is the one that the request is to merge into. */
export type PullRequest = Record<"title" | "body" | "base" | "head" | "branch", string> & {
  number: number;
  isFork: boolean;
};

/** Lists only the token's own comments on a pull request, so that nobody else's marker is ever read. */
export interface Discussion {
  comments(): Promise<PostedComment[]>;
  /** A failure carries the HTTP `status`, which tells whether the comment may have been stored. */
  addComment(body: string): Promise<unknown>;
  inlineComments(): Promise<PostedComment[]>;
  /** Posts those comments that the host accepts, once. `body` introduces them, and its first line is unique. */
  addInlineComments(review: {
    commit: string;
    body(count: number): string;
    comments: LineComment[];
  }): Promise<void>;
  /** Returns the thread under each inline comment, by that comment's id. */
  threads(): Promise<Map<string, Thread>>;
}

export type PostedComment = { id: string; body: string; url: string; edit(body: string): Promise<unknown> };
export type LineComment = { path: string; startLine: number; line: number; body: string };
export type Thread = { isResolved: boolean; resolvedBy?: string; resolve(): Promise<unknown> };

/** A program hands this to the flow, for one run on one pull request. */
export interface PullRun {
  forge: Forge;
  pull: PullRequest;
  /** The pull request adds its commits and its description to these. */
  options: ReviewOptions & { cwd: string; signal: AbortSignal };
  /** Says where a reader finds what a comment has no room for, as in "… and 3 more, in the log." */
  fullReport: string;
  redact(text: string): string;
  warn(message: string): void;
}
