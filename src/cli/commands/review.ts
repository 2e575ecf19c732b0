import type { SessionEvent } from "mino-sdk";
import {
  gate,
  type Review,
  type ReviewOptions,
  redactReview,
  review,
  reviewPullRequest,
  type Severity,
  toCodeQuality,
  toMarkdown,
  toSarif,
} from "mino-sdk/review";
import { parseHeader } from "../../providers/settings.js";
import { redactor } from "../../util/redact.js";
import { knownSecrets } from "../../util/secrets.js";
import { plural } from "../../util/text.js";
import { interruption, usageError } from "../exit.js";
import type { Flags } from "../flags.js";
import { note, withStatus } from "../output/progress.js";
import { oneLine, print, safe, toJson } from "../output/terminal.js";
import { describeEnd, remark, secondsSince } from "../output/words.js";
import { readConfig } from "../settings/config.js";
import { reviewOptions } from "../settings/options.js";
import { readClaims } from "./review-claims.js";
import { fixFindings, type RequestFixes, showRequestFixes } from "./review-fix.js";
import { toText } from "./review-text.js";

const FORMATS = {
  text: toText,
  json: (result: Review) => toJson(result, 2),
  markdown: (result: Review) => safe(toMarkdown(result).trimEnd()),
  sarif: (result: Review) => toJson(toSarif(result), 2),
  codequality: (result: Review) => toJson(toCodeQuality(result), 2),
};

interface ReviewFlags extends Flags {
  /** It is true where the flag has no value. */
  pr?: string | true;
  post?: boolean;
  commands?: boolean;
  staged?: boolean;
  exclude?: string[];
  claims?: string;
  requireProof?: boolean;
  fix?: boolean;
  reviewer?: string[];
  focus?: string;
  explore?: boolean;
  verify: boolean;
  failOn?: Severity | "never";
  format: keyof typeof FORMATS;
}

interface Reviewed {
  review: Review;
  /** The branch that the change was compared with. */
  branch?: string;
  /** Says why this review cannot pass the gate of the job that runs it. */
  doubt?: string;
  /** Posts the review, if that was asked for, and returns any fixes that it tried. */
  finish?(): Promise<RequestFixes | undefined>;
}

export async function reviewChange(flags: ReviewFlags): Promise<void> {
  const { base, head, staged, exclude, focus, explore, verify, requireProof, commands } = flags;
  const { failOn = "never", format, reviewer: reviewers } = flags;
  if (flags.fix && flags.pr !== undefined && !flags.post)
    throw usageError("With --pr, --fix commits to the request's branch, so it needs --post.");
  const settings = { ...(await reviewOptions(flags)), signal: interruption() };
  const { cwd, sandbox } = settings;
  const progress = followTasks();
  const claims = flags.claims === undefined ? undefined : await readClaims(flags.claims, cwd);
  const chosen = { claims, base, head, staged, exclude, requireProof, focus, explore, verify, reviewers };
  const options = { ...settings, ...chosen, commands, onEvent: progress.onEvent };
  const reviewed = await withStatus<Reviewed | undefined>(progress.status, async () =>
    flags.pr !== undefined || flags.post ? reviewRequest(flags, options) : { review: await review(options) },
  );
  if (!reviewed) return;
  const { review: result, branch, doubt, finish } = reviewed;
  // The report comes first, so that no failure to post loses a finding.
  const redact = redactor(knownSecrets(sandbox.env));
  const report = await FORMATS[format](redactReview(result, redact), { cwd, staged, branch });
  // Only the text adds lines of the source, which are not in the review.
  print(format === "text" ? redact(report) : report);
  const onRequest = await finish?.();
  // Any other format is read by a program, and must stay whole.
  const stream = format === "text" ? process.stdout : process.stderr;
  const fixes = flags.fix && !finish ? await fixFindings(result, settings, stream) : undefined;
  const notCommitted = onRequest ? showRequestFixes(onRequest, stream) : 0;

  // After a commit, the request stands or falls by that commit's review.
  const last = onRequest?.review ?? result;
  const blockers = gate(last, failOn).blocking.filter(({ id }) => !fixes?.fixedIds.includes(id));
  if (blockers.length > 0)
    throw new Error(`${plural(blockers.length, "finding")} at or above --fail-on ${failOn}.`);
  if (doubt && failOn !== "never") throw new Error(doubt);
  const failures = flags.fix && (fixes?.failures ?? notCommitted);
  if (failures) throw new Error(`${plural(failures, "finding")} could not be fixed.`);
  if (last.status === "partial")
    throw new Error(
      `The review is partial: ${claims ? "a claim was not judged" : "some of the change was not reviewed"}.`,
    );
}

/** Returns undefined if the job was started by a comment that may start no review. */
async function reviewRequest(flags: ReviewFlags, options: ReviewOptions): Promise<Reviewed | undefined> {
  const { api_key, headers = {} } = await readConfig();
  const typedHeaders = (flags.header ?? []).map((line) => parseHeader(line)?.[1]);
  const reviewed = await reviewPullRequest({
    ...options,
    pr: flags.pr === true ? undefined : flags.pr,
    fix: flags.fix,
    dryRun: !flags.post,
    reviewAll: !flags.post,
    secrets: [api_key, ...Object.values(headers), ...typedHeaders].flatMap((value) => value ?? []),
    fullReport: "the command's output",
    onNote: (text) => note(oneLine(text, 2000), "yellow"),
  });
  if (!reviewed) return undefined;
  const { review, pull, post } = reviewed;
  if (pull.isFork && flags.commands === undefined)
    note("This request is from a fork, so its code was not run. To run it in the sandbox, pass --commands.");
  const finish = async () => {
    const { status, message, fixes } = await post();
    if (status === "forbidden") throw new Error(message);
    note(message, status === "posted" ? "dim" : "yellow");
    return fixes;
  };
  const doubt = typeof flags.pr === "string" ? undefined : whyNotThePipelines(pull.head);
  return { review, branch: pull.branch, doubt, finish: flags.post ? finish : undefined };
}

/** GitLab counts a pipeline for its own commit, and a branch's pipeline for every request from that branch. */
function whyNotThePipelines(head: string): string | undefined {
  const { env } = process;
  // A pipeline for merged results runs on a merge commit, and names the request's head apart.
  const commit = env.GITLAB_CI && (env.CI_MERGE_REQUEST_SOURCE_BRANCH_SHA || env.CI_COMMIT_SHA);
  if (commit && commit !== head)
    return `This pipeline is for ${commit}, but the request's head was ${head}. If the pipeline is the latest, run this job again.`;
  if (!env.CI_MERGE_REQUEST_IID && env.CI_OPEN_MERGE_REQUESTS?.includes(","))
    return "This pipeline counts for several merge requests, and only the newest was reviewed. Close the others, or use merge request pipelines.";
  return undefined;
}

function followTasks() {
  const start = performance.now();
  const running = new Map<string | null, string | null>();
  return {
    status: () => `Reviewing · ${secondsSince(start, 0)} · ${[...running.values()].join(", ")}`,
    onEvent(event: SessionEvent) {
      const message = remark(event);
      if (message) note(message, "yellow");
      if (event.type === "subagent_start") running.set(event.subagent.sessionId, event.subagent.agent);
      if (event.type !== "subagent_end") return;
      running.delete(event.subagent.sessionId);
      note(`${event.subagent.agent}: ${describeEnd(event.result)}`);
    },
  };
}
