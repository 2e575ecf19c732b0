import { randomUUID } from "node:crypto";
import { lineOrNone } from "../../git/output.js";
import { git } from "../../git/run.js";
import { messageOf } from "../../util/errors.js";
import { firstLine } from "../../util/text.js";
import { lookAfterPush } from "../api/http.js";
import { credentials } from "../fetch.js";
import type { PullRequest, PullRun } from "../forge.js";

export type PushOutcome = "pushed" | "moved" | "fork" | "refused";

const PUSH = "push --quiet --no-follow-tags --no-signed --recurse-submodules=no";

/** Moves the request's branch from the run's head to its child `commit`. `now` is the request as it stands. */
export async function push(run: PullRun, now: PullRequest, commit: string): Promise<PushOutcome> {
  const { forge, pull, source, options } = run;
  if (now.head !== pull.head) return "moved";
  if (pull.isFork) return "fork";
  const { cwd, signal } = options;
  // The commit goes where the request was fetched from. A remote of Mino's own has none of the user's further URLs,
  // and its `pushurl` turns off `pushInsteadOf`.
  const urls = await lineOrNone(git(["config", "--get-all", `remote.${source.remote}.url`], { cwd, signal }));
  const [remote, url] = [`mino-${randomUUID()}`, firstLine(urls ?? source.remote)];
  const config = { ...credentials(source), [`remote.${remote}.url`]: url, [`remote.${remote}.pushurl`]: url };
  const remoteGit = (args: string[]) => git(args, { cwd, signal, config });
  const ref = `refs/heads/${pull.headBranch}`;
  try {
    // The lease forces nothing, since the commit descends from it. A plain push would also take a branch that
    // someone has just wound back or deleted, and so undo that.
    await remoteGit([
      ...PUSH.split(" "),
      `--force-with-lease=${ref}:${pull.head}`,
      "--",
      remote,
      `${commit}:${ref}`,
    ]);
  } catch (error) {
    signal.throwIfAborted();
    // The push may have arrived, and only its answer been lost.
    const listed = await lineOrNone(remoteGit(["ls-remote", "--", remote, ref]));
    if (listed !== undefined && !listed.includes(pull.head) && !listed.includes(commit)) return "moved";
    if (!listed?.includes(commit)) {
      run.warn(`${forge.name} refused the push. ${messageOf(error)}`);
      return "refused";
    }
  }
  await lookAfterPush(
    signal,
    async () => (await forge.readPull(pull.number).catch(() => pull)).head !== pull.head,
  );
  return "pushed";
}
