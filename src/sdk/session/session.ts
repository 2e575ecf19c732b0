import { linkedController } from "../../util/abort.js";
import { shielded } from "../../util/listener.js";
import { type AnswerCheck, answerFor } from "../agent/answer.js";
import { compactNow } from "../agent/context.js";
import { deliverInbox, refuseOversized, runTurn } from "../agent/loop.js";
import type { Turn } from "../agent/turn.js";
import { checkOptions } from "../core/check.js";
import { MinoError } from "../core/errors.js";
import type { SessionEvent } from "../core/events.js";
import type { Prompt } from "../core/messages.js";
import type { BatchResult, RunResult } from "../core/results.js";
import type { Log } from "../log/log.js";
import type { Mode } from "../permissions/decide.js";
import { runBatch } from "../subagents/batch.js";
import { planJobs, type Task } from "../subagents/jobs.js";
import type { Workspace } from "../workspace/workspace.js";
import { addContextFiles, agentInfo } from "./catalogs.js";
import { checkPrompt, checkTasks, compactOptions, runOptions, spawnOptions } from "./inputs.js";
import { mode } from "./options.js";
import { Parent, type Parts } from "./parent.js";
import { type Reader, streamOf } from "./stream.js";
import type { RunOptions, Session, SpawnOptions, Typed } from "./types.js";

/** What a review adds to its tasks. It is not part of the public API. */
export interface TaskInternals<T> {
  workspace?: Workspace;
  checkAnswer?: AnswerCheck<T>;
}

export class OpenSession implements Session {
  readonly id: string;
  readonly cwd: string;
  readonly agents: Session["agents"];
  readonly skills: Session["skills"];
  readonly skipped: Session["skipped"];
  readonly #parts: Parts;
  readonly #log: Log;
  readonly #parent: Parent;
  /** Aborts on `close`, and when a log cannot be written. */
  readonly #lifetime: AbortController;
  readonly #running = new Set<Promise<unknown>>();
  /** Set while the conversation is in use. */
  #busy = false;
  /** Set while the logs are replaced, when nothing else may write to them. */
  #clearing = false;
  #turn?: Turn;
  #closing?: Promise<void>;

  constructor(parts: Parts) {
    const { team, catalogs } = parts;
    this.id = team.store.id;
    this.cwd = team.workspace.root;
    this.agents = catalogs.agents.entries.map(agentInfo);
    this.skills = catalogs.skills.entries.map(({ name, description, builtin }) => ({
      name,
      description,
      builtin,
    }));
    this.skipped = [...catalogs.agents.skipped, ...catalogs.skills.skipped];
    this.#parts = parts;
    this.#log = team.store.log;
    this.#lifetime = linkedController(team.store.failed);
    this.#parent = new Parent(parts, this.#lifetime.signal);
  }

  get mode(): Mode {
    return this.#parts.team.gate.mode;
  }

  set mode(next: Mode) {
    this.#parts.team.gate.mode = checkOptions(mode, next, "session.mode");
  }

  get messages() {
    return [...this.#log.state.messages];
  }

  get usage() {
    return { ...this.#log.state.usage };
  }

  get unknownCalls() {
    return [...this.#log.state.unknownCalls];
  }

  run<T>(prompt: Prompt, options?: RunOptions & Partial<Typed<T>>): Promise<RunResult<T>> {
    return this.#run(prompt, options);
  }

  stream<T>(prompt: Prompt, options?: RunOptions & Partial<Typed<T>>): AsyncIterable<SessionEvent<T>> {
    return streamOf((reader) => this.#run(prompt, options, reader)) as AsyncIterable<SessionEvent<T>>;
  }

  async #run<T>(
    prompt: Prompt,
    options: RunOptions & Partial<Typed<T>> = {},
    reader?: Reader,
  ): Promise<RunResult<T>> {
    const question = checkPrompt(prompt);
    checkOptions(runOptions, options, "run");
    const result = await this.#exclusively([options.signal, reader?.left], async (signal) => {
      this.#refuseDeadlock("run");
      this.#refuseUnknownCalls();
      const scope = this.#parent.scope(signal, reader);
      const answer = answerFor(options.output);
      this.#turn = this.#parent.turn(scope, answer.tool);
      // Now, since what is steered in from here on must follow the question.
      deliverInbox(this.#turn);
      await this.#parent.recall(scope);
      return runTurn(this.#turn, question, answer);
    });
    // Whoever hears this may start the next turn.
    for (const listener of [this.#parts, reader]) listener?.emit({ type: "done", result });
    return result;
  }

  async spawn<T>(
    tasks: readonly Task[],
    options: SpawnOptions<T> & Partial<Typed<T>> = {},
    { workspace, checkAnswer }: TaskInternals<T> = {},
  ): Promise<BatchResult<T>> {
    const { team } = this.#parts;
    this.#refuseDeadlock("spawn");
    checkOptions(spawnOptions, options, "spawn");
    const jobs = planJobs(checkTasks(tasks), team.roles.entries).map((job) => ({ ...job, workspace }));
    const onResult = shielded("onResult", options.onResult);
    return this.#track([options.signal], async (signal) => {
      const scope = this.#parent.scope(signal);
      await this.#parent.recall(scope);
      return runBatch(team, jobs, scope, { output: options.output, checkAnswer, onResult });
    });
  }

  steer(message: Prompt): boolean {
    const question = checkPrompt(message);
    if (!this.#turn?.open || this.#turn.scope.signal.aborted) return false;
    refuseOversized(question, this.#parts.team.model.contextWindow);
    this.#log.append({ kind: "steer", ...question });
    return true;
  }

  async compact(options: RunOptions = {}): Promise<void> {
    checkOptions(compactOptions, options, "compact");
    await this.#exclusively([options.signal], async (signal) => {
      await compactNow(this.#parent.turn(this.#parent.scope(signal)));
      await this.#log.sync();
    });
  }

  async clear(): Promise<void> {
    const { team, settings, catalogs, emit } = this.#parts;
    if (this.#running.size > 0 && !this.#closing) throw busy();
    await this.#exclusively([], async () => {
      this.#clearing = true;
      await this.#parent.background?.stop();
      await team.store.clear();
      this.#parent.forgetTokenCount();
      await addContextFiles(this.#log, settings, catalogs.root, (message) =>
        emit({ type: "notice", message }),
      );
    });
  }

  acknowledge(): Promise<void> {
    return this.#track([], async () => {
      if (this.#log.state.unknownCalls.length === 0) return;
      this.#log.append({ kind: "acknowledge" });
      await this.#log.sync();
    });
  }

  close(): Promise<void> {
    this.#closing ??= Promise.resolve().then(async () => {
      await Promise.allSettled([...this.#running, this.#parent.background?.stop()]);
      await this.#parts.toolbox.close().finally(() => this.#parts.team.store.close());
    });
    // Last, so that a listener to the abort finds the session closed.
    this.#lifetime.abort();
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #exclusively<T>(
    signals: (AbortSignal | undefined)[],
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    if (this.#closing) throw closed();
    if (this.#busy) throw busy();
    this.#busy = true;
    try {
      return await this.#track(signals, work);
    } finally {
      this.#busy = this.#clearing = false;
      this.#turn = undefined;
    }
  }

  /** Runs work that `close` cancels and waits for. */
  async #track<T>(
    signals: (AbortSignal | undefined)[],
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    if (this.#closing) throw closed();
    if (this.#clearing) throw busy();
    this.#parts.team.store.failed.throwIfAborted();
    using controller = linkedController(this.#lifetime.signal, ...signals);
    const running = work(controller.signal);
    this.#running.add(running);
    return await running.finally(() => this.#running.delete(running));
  }

  #refuseDeadlock(method: string): void {
    if (!this.#parts.callbacks.inside) return;
    throw new MinoError(
      "invalid_input",
      `${method}() from a policy, a guard or a subagent's tool could wait for itself. Call it outside, or in another session.`,
    );
  }

  #refuseUnknownCalls(): void {
    const names = this.#log.state.unknownCalls.map(({ name }) => name).join(", ");
    if (!names) return;
    throw new MinoError(
      "recovery_required",
      `The program stopped during a call (${names}), which may have taken effect. Check session.unknownCalls, then call acknowledge().`,
    );
  }
}

const closed = () =>
  new MinoError("session_closed", "This session is closed. Open it again with the option resume.");

const busy = () =>
  new MinoError("session_busy", "A turn or other work is already running. Await it, or abort its signal.");
