// The pull request flow knows a host, such as GitHub, only through these types.
// A method that fails throws the `ForgeError` of api/http.ts, and the flow decides by its status what to do.
import type { ReviewOptions } from "../review/options.js";

/** What the adapter of each host is made from. */
export interface AdapterOptions {
  /** It is a URL with no slash at its end. */
  server: string;
  /** It is a path such as "acme/shop". */
  repo: string;
  /** Without it, only a public repository can be read. */
  token?: string;
  signal: AbortSignal;
  log(message: string): void;
}

export interface Forge {
  name: string;
  /** These sentences say which permission to give a token that was refused. */
  advice: { cannotFetch: string; cannotComment: string; cannotPush: string; cannotResolve?: string };
  /** Returns the language of a fence that replaces these lines. Without it, a suggestion is shown as a diff. */
  suggestionFence?(lines: { startLine: number; line: number }): string | undefined;
  /** The page of a file is at this URL, followed by "/COMMIT/PATH". */
  filesUrl: string;
  /** The project's own page. */
  projectUrl: string;
  /** Its issues may be closed to someone who can open a pull request. */
  mayHideIssues?: boolean;
  /** Returns undefined for an issue that some readers of the review may not see. */
  readIssue(number: number): Promise<{ title: string; body?: string | null } | undefined>;
  hasWriteAccess(login: string): Promise<boolean>;
  readPull(number: number): Promise<PullRequest>;
  /** Shows a gate's result on a commit. Only a host that gives a job's own result to another commit needs it. */
  setResult?(commit: string, result: { passed: boolean; description: string }): Promise<unknown>;
  openDiscussion(number: number): Promise<Discussion>;
}

export interface PullRequest {
  number: number;
  title: string;
  body: string;
  /** The branch that the request is to merge into. */
  branch: string;
  /** The id of that branch's last commit, while the request is open. */
  base: string;
  head: string;
  /** The branch that the request comes from. */
  headBranch: string;
  isFork: boolean;
  isOpen: boolean;
}

/**
 * But for `everyThread`, it lists only the token's own comments, so that nobody else's marker is ever read.
 * Every call reads afresh.
 * A body is sent as it is: the flow has broken each line that a host could obey, such as `/merge`.
 */
export interface Discussion {
  /** Lists the comments that are on no line. */
  comments(): Promise<PostedComment[]>;
  addComment(body: string): Promise<unknown>;
  /** Lists the threads on lines that the token's account began. */
  threads(): Promise<Thread[]>;
  /** Lists the threads of everyone, in which a command may wait. A comment on no line is one too, with no `path`. */
  everyThread(): Promise<AnyThread[]>;
  /**
   * Posts those comments that the host accepts, once. The flow lists any that did not arrive.
   * `body` introduces them where the host has reviews, and its first line is unique.
   */
  addInlineComments(review: {
    commit: string;
    body(count: number): string;
    comments: LineComment[];
  }): Promise<void>;
}

export type PostedComment = { id: string; body: string; url: string; edit(body: string): Promise<unknown> };
/** The lines are the head's. A host without ranges puts the comment on `line`. */
export type LineComment = { path: string; startLine: number; line: number; body: string };

/**
 * A comment on a line, with what has happened under it. Mino marks a comment before it resolves the thread, so
 * `body` must be read no earlier than `isResolved`, or that would look like a person's dismissal.
 */
export interface Thread extends PostedComment {
  /** These three say where the comment was written. */
  commit?: string;
  path?: string;
  line?: number | null;
  isResolved: boolean;
  resolvedBy?: string;
  /** Holds everyone's comments after the first, oldest first, without the host's own notices. */
  replies: Reply[];
  /** Fails with 404 or 405 where the host lacks it. The edited comment alone then says what became of a finding. */
  resolve(): Promise<unknown>;
  /** Fails in the same way. The answer is then a comment on no line, which links to the thread. */
  reply(body: string): Promise<unknown>;
}

/** `messages` starts with the first comment. */
export type AnyThread = Pick<Thread, "url" | "commit" | "path" | "line" | "reply"> & { messages: Reply[] };

export interface Reply {
  /** It has no white space, and is unique in the pull request. */
  id: string;
  body: string;
  /** The flow asks `hasWriteAccess` about this login. */
  author: string;
  isBot: boolean;
  /** The token's account wrote it. That may be a person's too, so only a marker makes the reply Mino's. */
  isOwn: boolean;
}

/** What every step of one run on one pull request is given. */
export interface PullRun {
  forge: Forge;
  pull: PullRequest;
  /** The pull request adds its commits and its description to these. */
  options: ReviewOptions & { cwd: string; signal: AbortSignal };
  /** Commits are fetched from this remote or URL. The token goes only to `server`. */
  source: { remote: string; server: string; token?: string };
  /** Set it if nothing will be posted, so that a review spends no request on answering replies. */
  dryRun?: boolean;
  /** The word that starts a command. Default "/mino". */
  trigger?: string;
  /** Says where a reader finds what a comment has no room for, as in "… and 3 more, in the log." */
  fullReport: string;
  redact(text: string): string;
  warn(message: string): void;
}
