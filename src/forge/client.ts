// What a program can do on the pull requests of one repository. The Action is such a program.
import { resolve } from "node:path";
import { KEY_VARIABLES } from "../providers/choose-service.js";
import { holdsGate } from "../review/gate.js";
import type { ReviewOptions } from "../review/options.js";
import type { FixCommit } from "../review/proof/commit-fixes.js";
import { redactReview } from "../review/report/redact.js";
import { review } from "../review/review.js";
import type { Review, Severity } from "../review/types.js";
import { createBudget, type RunResult, type Usage } from "../sdk/index.js";
import { once } from "../util/once.js";
import { holdsSecret, redactJson, redactor } from "../util/redact.js";
import { knownSecrets, secretsIn } from "../util/secrets.js";
import {
  checkRepository,
  type ForgeKind,
  type ForgeRepository,
  inputError,
  tokenFor,
} from "./address/servers.js";
import { draftCommands } from "./commands/commands.js";
import { fetchChange } from "./fetch.js";
import type { AdapterOptions, Forge, PullRequest, PullRun } from "./forge.js";
import { giteaForge } from "./gitea/gitea.js";
import { gitlabForge } from "./gitlab/gitlab.js";
import { readRecord } from "./record/record.js";
import { answerQuestion } from "./replies/answer.js";
import { answerReplies } from "./replies/conversation.js";
import { reviewPull } from "./reviewing/review.js";

export interface ForgeOptions extends ForgeRepository {
  /** Default: the forge's variable, such as GITHUB_TOKEN, if it may go to this server. */
  token?: string;
  /** Values that no comment may show and no command may get, beside the token and the model's key. */
  secrets?: readonly string[] | undefined;
  /** The git remote or URL from which commits are fetched. Default "origin". */
  remote?: string;
  /** Where the rest is when a comment is full, as in "… and 3 more, in the job's log." */
  fullReport?: string | undefined;
  /** The word that starts a command in a comment. Default "/mino". */
  trigger?: string | undefined;
  /** Hears of waits ("info"), and of what went wrong without ending the run ("warning"). */
  onNote?: ((text: string, level: "info" | "warning") => void) | undefined;
  signal?: AbortSignal;
}

/** The pull request gives the change. A fork's is untrusted, and its code runs only with `commands: true`. */
export type PullOptions = Omit<
  ReviewOptions,
  "base" | "head" | "staged" | "previous" | "claims" | "description" | "untrusted" | "roots"
>;

export interface PullReviewOptions extends PullOptions {
  /** Reviews the whole change, and not only what is new since the last posted review. */
  reviewAll?: boolean | undefined;
  /** Nothing will be posted, so the replies that wait are not answered. */
  dryRun?: boolean | undefined;
  /** How many new findings get a comment on their line. The others are listed. Default 20. */
  maxComments?: number | undefined;
}

/** `message` says in a sentence or two what became of the work. */
export interface Posted {
  status: "posted" | "closed" | "overtaken" | "forbidden";
  message: string;
}

/** Work that nobody sees until `post` is called. */
export interface Draft {
  post(): Promise<Posted>;
}

/** `count` commands were waiting. `post` pushes `commit`, if there is one, and answers them. */
export interface CommandsDraft extends FixCommit {
  count: number;
  /** `pushed` is the request at its new head. Review that, since only a review marks a finding as fixed. */
  post(): Promise<Posted & { pushed?: PullRequest }>;
}

export interface ForgeClient {
  /** Ask this before you act on someone's comment. */
  hasWriteAccess(login: string): Promise<boolean>;
  readPull(number: number): Promise<PullRequest>;
  /** Goes on from the last posted review, and answers the replies that wait. `review` has the open findings. */
  review(pull: PullRequest, options?: PullReviewOptions): Promise<Draft & { review: Review }>;
  /** Answers a question about the change. The comment that asked, `commentId`, never gets two answers. */
  ask(
    pull: PullRequest,
    question: string,
    options: PullOptions & { commentId: number },
  ): Promise<Draft & { answer: RunResult }>;
  /** Answers the replies under findings, or with `replyId` only that reply's thread. */
  answerReplies(
    pull: PullRequest,
    options?: PullOptions & { replyId?: string },
  ): Promise<Draft & { answers: { text: string; usage: Usage }[]; failures: unknown[] }>;
  /**
   * Carries out each `/mino prove` and `/mino fix` of a writer that has no answer yet, or only the one in the comment
   * `commentId`. With `fix`, it also commits the proved fixes of all open findings.
   */
  runCommands(
    pull: PullRequest,
    options?: PullOptions & { commentId?: string; fix?: boolean },
  ): Promise<CommandsDraft>;
  /** Whether the posted review of this head passes the gate. Undefined if no complete one is posted. */
  hasPassed(
    pull: Pick<PullRequest, "number" | "head" | "branch">,
    failOn: Severity | "never",
  ): Promise<boolean | undefined>;
  /** Shows a gate's result on the head. Only GitHub needs it, and elsewhere it does nothing. */
  setResult(pull: PullRequest, result: { passed: boolean; description: string }): Promise<void>;
}

const ADAPTERS: Record<ForgeKind, (options: AdapterOptions) => Forge | Promise<Forge>> = {
  // Every run of `mino` imports this file, and few need Octokit.
  github: async (options) => (await import("./github/github.js")).githubForge(options),
  gitlab: gitlabForge,
  gitea: giteaForge,
};

/** Makes a client for a repository on GitHub, GitLab, Gitea or Forgejo. It sends nothing until it is used. */
export function connectForge(settings: ForgeOptions): ForgeClient {
  const repository = checkRepository(settings);
  const { token = tokenFor(repository, process.env), signal = new AbortController().signal } = settings;
  const { remote = "origin", fullReport = "the review's full report", trigger } = settings;
  const secrets = ownSecrets([token, ...(settings.secrets ?? [])]);
  const log = (text: string) => settings.onNote?.(hide(text, secrets), "info");
  const source = { remote, server: repository.server, token };
  const adapter = once(async () => ADAPTERS[repository.kind]({ ...repository, token, signal, log }));

  async function runOn(pull: PullRequest, given: PullOptions): Promise<PullRun> {
    refuseSecrets(given, secrets);
    // A review and the answers that follow it share the limits.
    const budget = given.budget ?? createBudget({ tokens: given.limits?.tokens, cost: given.limits?.cost });
    const options = { ...given, budget, cwd: resolve(given.cwd ?? "."), signal: given.signal ?? signal };
    const redact = (text: string) => hide(text, secrets, given.sandbox?.env);
    const warn = (text: string) => settings.onNote?.(redact(text), "warning");
    return { forge: await adapter(), pull, options, source, fullReport, trigger, redact, warn };
  }

  function outcome({ forge, pull }: PullRun, status: Posted["status"]) {
    const messages = {
      posted: `Posted to ${repository.repo}, request ${pull.number}, on ${forge.name}.`,
      closed: "Nothing is posted: the request is closed.",
      overtaken: "Nothing is posted: the request is at a newer commit.",
      forbidden: forge.advice.cannotComment,
    };
    return { status, message: messages[status] };
  }

  return {
    hasWriteAccess: async (login) => (await adapter()).hasWriteAccess(login),
    readPull: async (number) => (await adapter()).readPull(number),

    async review(pull, { reviewAll = false, dryRun, maxComments = 20, ...options } = {}) {
      const run = { ...(await runOn(pull, options)), dryRun };
      // Without an account, there are no comments of Mino's own to go on from.
      const result = token ? await reviewPull(run, reviewAll) : undefined;
      return {
        review: result?.review ?? redactReview(await review(await fetchChange(run)), run.redact),
        async post() {
          if (dryRun) throw inputError("A dry run posts nothing. Leave out dryRun.");
          return outcome(run, (await result?.post(maxComments)) ?? "forbidden");
        },
      };
    },

    async ask(pull, question, { commentId, ...options }) {
      const run = await runOn(pull, options);
      const { answer, post } = await answerQuestion(run, question, commentId);
      return { answer, post: async () => outcome(run, await post()) };
    },

    async answerReplies(pull, { replyId, ...options } = {}) {
      const run = await runOn(pull, options);
      const { answers, failures, post } = await answerReplies(run, replyId);
      const texts = answers.map(({ text, usage }) => ({ text, usage }));
      return { answers: texts, failures, post: async () => outcome(run, await post()) };
    },

    async runCommands(pull, { commentId, fix, ...options } = {}) {
      const run = await runOn(pull, options);
      const { post, ...draft } = await draftCommands(run, { commentId, fix });
      return {
        ...redactJson(draft, run.redact),
        async post() {
          const { status, message = "", pushed } = await post();
          return { ...(status === "posted" ? { status, message } : outcome(run, status)), pushed };
        },
      };
    },

    async hasPassed({ number, head, branch }, failOn) {
      const { state } = await readRecord(await (await adapter()).openDiscussion(number));
      if (state?.head !== head || state.base !== branch) return undefined;
      return state.severities?.every((severity) => !holdsGate(severity, failOn));
    },

    setResult: async ({ head }, result) => void (await (await adapter()).setResult?.(head, result)),
  };
}

/** Returns the secrets among these values, and the models' keys in the environment. */
export function ownSecrets(values: readonly (string | undefined)[]): string[] {
  const keys = KEY_VARIABLES.map((name) => process.env[name]);
  return secretsIn([...values, ...keys].map((value) => ["token", value]));
}

/** A pull request's author writes the code that the commands run, and could have it print what they are given. */
export function refuseSecrets({ setup = "", sandbox }: PullOptions, secrets: string[]): void {
  if ([setup, ...Object.values(sandbox?.env ?? {})].some((text) => holdsSecret(text, secrets)))
    throw inputError(
      "A pull request's commands never get the model's key or a token. Leave it out of their variables and the set-up.",
    );
}

function hide(text: string, secrets: string[], env?: Record<string, string>): string {
  return redactor([...secrets, ...knownSecrets(env)])(text);
}
