// Each finding that was posted inline has a thread. The marker of its first comment says what became of it.
import type { Finding } from "mino-sdk/review";
import { messageOf } from "../util/errors.js";
import type { Discussion, PostedComment, PullRun, Thread } from "./forge.js";
import { isUnsupported, statusOf } from "./http.js";
import { marker, readMarker } from "./markers.js";

const KINDS = ["finding", "fixed", "withdrawn"] as const;

export interface FindingThread {
  /** A defect that returns after a fix has the same id, and a new thread. */
  id: string;
  kind: (typeof KINDS)[number];
  comment: PostedComment;
  thread?: Thread;
}

export async function postedFindings(discussion: Discussion): Promise<FindingThread[]> {
  return (await discussion.inlineComments()).flatMap((comment) =>
    KINDS.flatMap((kind) => {
      const id = readMarker(comment.body, kind)?.value;
      return id ? { id, kind, comment } : [];
    }),
  );
}

export async function readThreads(discussion: Discussion): Promise<FindingThread[]> {
  const posted = await postedFindings(discussion);
  const threads = posted.length > 0 ? await discussion.threads() : undefined;
  return posted.map((each) => ({ ...each, thread: threads?.get(each.comment.id) }));
}

/** Maps the id of each finding that is neither fixed nor withdrawn to its thread. */
export function openThreads(threads: FindingThread[]): Map<string, FindingThread> {
  return new Map(threads.filter(({ kind }) => kind === "finding").map((each) => [each.id, each]));
}

/** Returns those of `logins` who have write access. Someone whom the host will not vouch for has none. */
export async function writersAmong({ forge, warn }: PullRun, logins: string[]): Promise<Set<string>> {
  const writers = new Set<string>();
  for (const login of new Set(logins)) {
    const mayWrite = await forge.hasWriteAccess(login).catch((error) => {
      if (!statusOf(error)) throw error;
      warn(`This run takes ${login} for someone without write access. ${messageOf(error)}`);
    });
    if (mayWrite) writers.add(login);
  }
  return writers;
}

/** Says who dismissed each finding, by its id. A fork's author may resolve threads, which dismisses nothing. */
export async function dismissals(run: PullRun, threads: FindingThread[]): Promise<Map<string, string>> {
  const resolved = [...openThreads(threads).values()].flatMap(({ id, thread }) =>
    thread?.isResolved && thread.resolvedBy ? [[id, thread.resolvedBy] as const] : [],
  );
  const writers = await writersAmong(run, [...new Map(resolved).values()]);
  return new Map(resolved.filter(([, login]) => writers.has(login)));
}

export async function markFixed(
  run: PullRun,
  threads: FindingThread[],
  { id, line }: Finding,
): Promise<void> {
  const open = openThreads(threads).get(id);
  // If a person resolved it and its line still stands, it stays dismissed: another run may find it again.
  if (!open || (open.thread?.isResolved && line !== null)) return;
  await closeFinding(run, open, "fixed", `**Fixed** in ${run.pull.head}.`);
}

/** Puts `notice` at the top of the finding's comment, and resolves its thread where the host can. */
export async function closeFinding(
  { forge, warn }: PullRun,
  { id, comment, thread }: FindingThread,
  kind: "fixed" | "withdrawn",
  notice: string,
): Promise<void> {
  await comment.edit(`${marker(kind, id)}\n${notice}\n${comment.body.replace(/^.*/, "")}`);
  if (thread?.isResolved) return;
  await thread?.resolve?.().catch((error) => {
    if (isUnsupported(error)) return;
    warn(`A finding's thread stays open. ${forge.advice.cannotResolve ?? messageOf(error)}`);
  });
}
