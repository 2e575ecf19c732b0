// An ordinary `review()`, whose model is the host's agent.
import { randomBytes } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { MinoError, type Model, type ModelRequest, type ModelResponse } from "mino-sdk";
import { type Review, type ReviewOptions, redactReview, review, toMarkdown } from "mino-sdk/review";
import { abortable, linkedController } from "../../util/abort.js";
import { redactor } from "../../util/redact.js";
import { knownSecrets } from "../../util/secrets.js";
import { HostedTask } from "./hosted-task.js";
import { directions, fitsReply, ifReadyInTime, MAX_WAIT_MS, pageOf, type Reply, reply } from "./replies.js";

/** The host keeps its own context. No task can fill this window, so Mino never asks for a summary. */
const CONTEXT_WINDOW = 100_000_000;
/** Each call takes a request of its own. */
const LIMITS = { subagentRequests: 100, subagentToolCalls: 100 };
const SHORT_WAIT_MS = 1000;

const HOST_NOTE = "Your own coding agent played every role. The cost is unknown.";
const READING_NOTE =
  '"Confirmed by reading" is only that agent\'s word, and Mino cannot tell whether a fresh subagent gave it.';
const EMPTY_NOTE =
  "Nothing differs from the base, so there was nothing to review. For the last commit, start again with the base HEAD~1 and the head HEAD.";

export class HostedReview {
  readonly id = randomBytes(3).toString("hex");
  /** Resolves once the review has ended and cleaned up, however it ended. */
  readonly ended: Promise<void>;
  #outcome?: { result: Review } | { error: unknown };
  /** The keys are the ids of the tasks' sessions. */
  readonly #tasks = new Map<string, HostedTask>();
  readonly #changes = new EventEmitter().setMaxListeners(0);
  readonly #givenUp = linkedController();
  readonly #stopped: AbortController & Disposable;
  readonly #idleTimer: NodeJS.Timeout;
  #wasToldToWait = false;

  constructor(options: ReviewOptions, idleSeconds: number) {
    const giveUp = () => this.giveUp(`The review was abandoned: no call came for ${idleSeconds} s.`);
    this.#idleTimer = setTimeout(giveUp, idleSeconds * 1000).unref();
    this.#stopped = linkedController(options.signal);
    const model: Model = {
      name: "host",
      contextWindow: CONTEXT_WINDOW,
      respond: (request) => this.#respond(request),
    };
    this.ended = review({
      ...options,
      model,
      signal: this.#stopped.signal,
      limits: LIMITS,
      onEvent: (event) => this.#tasks.get(event.subagent?.sessionId ?? "")?.follow(event),
    })
      .then((result) => ({
        result: redactReview(asHosted(result), redactor(knownSecrets(options.sandbox?.env))),
      }))
      .catch((error: unknown) => ({
        error: this.#stopped.signal.aborted ? this.#stopped.signal.reason : error,
      }))
      .then((outcome) => {
        this.#stopped[Symbol.dispose]();
        this.#outcome = outcome;
        this.#changes.emit("change");
      });
  }

  get isRunning(): boolean {
    return !this.#outcome;
  }

  /** Waits for the first task, so that a bad argument is an error of the call that gave it. */
  async start(): Promise<Reply> {
    await ifReadyInTime(once(this.#changes, "change"));
    if (this.#outcome && "error" in this.#outcome) throw this.#outcome.error;
    return reply({ review: this.id, next: this.#askAgain() });
  }

  findTask(id: string): HostedTask | undefined {
    const task = [...this.#tasks.values()].find((each) => each.id === id);
    if (task) this.#idleTimer.refresh();
    return task;
  }

  /** Fails every task that is left. What has been found so far still makes a partial report. */
  giveUp(reason: string): void {
    const error = new MinoError("model_error", reason);
    // With nothing to keep, nothing is waited for: neither a command, nor a git that hangs.
    if (![...this.#tasks.values()].some(({ hasEnded }) => hasEnded)) this.#stopped.abort(error);
    this.#givenUp.abort(error);
  }

  /** Gives a new task, or else the report, or else the tasks that are waited for. */
  async next(page: number): Promise<Reply> {
    this.#idleTimer.refresh();
    // An agent that collects tasks before it starts on them must soon hear that there are no more.
    const isCollecting = this.#openTasks.length > 0 && !this.#wasToldToWait;
    if (this.isRunning && this.#openTasks.every(({ isHandedOut }) => isHandedOut))
      await ifReadyInTime(once(this.#changes, "change"), isCollecting ? SHORT_WAIT_MS : MAX_WAIT_MS);
    if (this.#outcome && "error" in this.#outcome) throw this.#outcome.error;
    if (this.#outcome) return this.#report(this.#outcome.result, page);
    const task = this.#openTasks.find(({ isHandedOut }) => !isHandedOut);
    this.#wasToldToWait = !task;
    if (task) {
      task.isHandedOut = true;
      return reply({
        ...handOut(task),
        next: `Give prompt to a fresh subagent. ${this.#askAgain()}`,
      });
    }
    const open = this.#openTasks.map(handOut);
    const state =
      open.length > 0
        ? "See that a subagent works on each open task, and let it finish."
        : "Mino is at work.";
    return reply({ wait: true, open, next: `${state} ${this.#askAgain()}` });
  }

  /** The report is always whole, in pages if need be. `result` says the same again, so it comes only if it fits. */
  #report(result: Review, page: number): Reply {
    const report = pageOf(toMarkdown(result), page, (next) => this.#askAgain(next));
    const withResult = reply({ report, result }, report);
    return fitsReply(withResult) ? withResult : reply({ report }, report);
  }

  #askAgain(page?: number): string {
    return directions("review_next", { review: this.id, page });
  }

  get #openTasks(): HostedTask[] {
    return this.#givenUp.signal.aborted ? [] : [...this.#tasks.values()].filter(({ hasEnded }) => !hasEnded);
  }

  async #respond(request: ModelRequest): Promise<ModelResponse> {
    const { signal } = this.#givenUp;
    signal.throwIfAborted();
    // Tasks that begin alike wait for this, to share a cache that a host does not have.
    request.onStart?.();
    let task = this.#tasks.get(request.sessionId);
    if (!task) {
      task = new HostedTask(`${this.id}-${this.#tasks.size + 1}`, request);
      this.#tasks.set(request.sessionId, task);
      this.#changes.emit("change");
    }
    return abortable(task.respond(request), signal);
  }
}

const handOut = ({ id, role, subject, prompt }: HostedTask) => ({ task: id, role, subject, prompt });

/** Mino's count of tokens is only a guess at what the host used, so it is left out. */
function asHosted(result: Review): Review {
  const isEmpty = !result.claims && result.reviewed.length + result.skipped.length === 0;
  const usage = { inputTokens: 0, cachedTokens: 0, outputTokens: 0 };
  const shown = [...result.findings, ...(result.questions ?? []), ...(result.preexisting ?? [])];
  const note = shown.some(({ verified, proof }) => verified && !proof)
    ? `${HOST_NOTE} ${READING_NOTE}`
    : HOST_NOTE;
  return { ...result, notes: [...result.notes, isEmpty ? EMPTY_NOTE : note], usage, usageByAgent: {} };
}
