// Each finding that was posted inline has a thread. A person dismisses the finding by resolving it.
import type { Finding } from "mino-sdk/review";
import { messageOf } from "../util/errors.js";
import type { Discussion, Forge, PostedComment, PullRun, Thread } from "./forge.js";
import { statusOf } from "./http.js";
import { marker, readMarker } from "./markers.js";

export type FindingThreads = Map<string, { comment: PostedComment; thread?: Thread }>;

/** Maps finding ids to their comments. Those marked fixed are left out, so a defect that returns is posted. */
export async function postedFindings(discussion: Discussion): Promise<Map<string, PostedComment>> {
  const entries = (await discussion.inlineComments()).flatMap((comment) => {
    const id = readMarker(comment.body, "finding")?.value;
    return id ? [[id, comment] as const] : [];
  });
  return new Map(entries);
}

export async function readThreads(discussion: Discussion): Promise<FindingThreads> {
  const posted = await postedFindings(discussion);
  const threads = posted.size > 0 ? await discussion.threads() : undefined;
  return new Map([...posted].map(([id, comment]) => [id, { comment, thread: threads?.get(comment.id) }]));
}

/** Says who dismissed each finding, by its id. A fork's author may resolve threads, which dismisses nothing. */
export async function dismissals(forge: Forge, threads: FindingThreads): Promise<Map<string, string>> {
  const dismissed = new Map<string, string>();
  const writers = new Map<string, boolean>();
  for (const [id, { thread }] of threads) {
    const login = thread?.isResolved && thread.resolvedBy;
    if (!login) continue;
    if (!writers.has(login)) writers.set(login, await forge.hasWriteAccess(login));
    if (writers.get(login)) dismissed.set(id, login);
  }
  return dismissed;
}

export async function markFixed(run: PullRun, threads: FindingThreads, { id, line }: Finding): Promise<void> {
  const { comment, thread } = threads.get(id) ?? {};
  // If a person resolved it and its line still stands, it stays dismissed: another run may find it again.
  if (!comment || (thread?.isResolved && line !== null)) return;
  await comment.edit(
    `${marker("fixed", id)}\n**Fixed** in ${run.pull.head}.\n${comment.body.replace(/^.*/, "")}`,
  );
  if (thread?.isResolved) return;
  await thread?.resolve?.().catch((error) => {
    if ([404, 405].includes(statusOf(error))) return;
    run.warn(`A finding's thread stays open. ${run.forge.advice.cannotResolve ?? messageOf(error)}`);
  });
}
