import { linkedController } from "../../util/abort.js";
import { shielded } from "../../util/listener.js";
import { type Agent, createAgent, type Runtime, type Scope } from "../agent/agent.js";
import type { AnswerCheck } from "../agent/answer.js";
import { deliverInbox } from "../agent/ask.js";
import { compactNow } from "../agent/context.js";
import { refuseOversized, runTurn } from "../agent/loop.js";
import { Turn } from "../agent/turn.js";
import { readMemoryIndex } from "../catalog/memory.js";
import { checkOptions } from "../check.js";
import { MinoError } from "../core/errors.js";
import type { SessionEvent } from "../core/events.js";
import type { Prompt } from "../core/messages.js";
import type { BatchResult, RunResult } from "../core/results.js";
import type { Mode } from "../permissions/decide.js";
import { Background } from "../subagents/background.js";
import { backgroundTools } from "../subagents/background-tools.js";
import { runBatch } from "../subagents/batch.js";
import { type Job, planJobs, type Task } from "../subagents/jobs.js";
import { spawnTool } from "../subagents/spawn-tool.js";

import { addContextFiles, agentInfo, reportSkipped } from "./catalogs.js";
import { checkPrompt, checkTasks, compactOptions, runOptions, spawnOptions } from "./inputs.js";
import { type CheckedOptions, mode } from "./options.js";
import { type Reader, streamOf } from "./stream.js";
import type { Toolbox } from "./toolbox.js";
import type { RunOptions, Session, SpawnOptions, Typed } from "./types.js";

/** A review gives its tasks these options, which are not part of the public API. */
interface TaskInternals<T> extends Pick<Job, "workspace" | "shared"> {
  checkAnswer?: AnswerCheck<T>;
}

type Signals = (AbortSignal | undefined)[];

export class OpenSession implements Session {
  readonly id: string;
  readonly cwd: string;
  readonly agents: Session["agents"];
  readonly skills: Session["skills"];
  readonly skipped: Session["skipped"];
  readonly #runtime: Runtime;
  readonly #options: CheckedOptions;
  readonly #toolbox: Toolbox;
  readonly #agent: Agent;
  readonly #background?: Background;
  readonly #reportedMemories = new Set<string>();
  /** Aborts on `close`, and when a log cannot be written. */
  readonly #lifetime: AbortController;
  readonly #running = new Set<Promise<unknown>>();
  /** This is true while a turn, `compact` or `clear` uses the conversation. */
  #busy = false;
  /** This is true while the logs are replaced, when nothing else may write to them. */
  #clearing = false;
  /** A new session that was asked for a batch, and never began any work, is not worth keeping. */
  #history: "none" | "refused" | "used" = "none";
  #turn?: Turn;
  #closing?: Promise<void>;

  constructor(runtime: Runtime, options: CheckedOptions, toolbox: Toolbox) {
    const { logs, catalogs, defaults, limits } = runtime;
    this.id = logs.id;
    this.cwd = defaults.workspace.root;
    this.agents = catalogs.roles.map(agentInfo);
    this.skills = catalogs.skills.map(({ name, description, builtin }) => ({ name, description, builtin }));
    this.skipped = catalogs.skipped;
    this.#runtime = runtime;
    this.#options = options;
    this.#toolbox = toolbox;
    this.#lifetime = linkedController(logs.failed);
    const background = options.background ? new Background(runtime, this.#lifetime.signal) : undefined;
    const managing = background ? backgroundTools(background) : [];
    const tools = (scope: Scope) => {
      const delegating = [spawnTool(runtime, scope, background), ...managing];
      return defaults.tools.concat(delegating.filter(({ name }) => toolbox.allows(name)));
    };
    this.#background = background;
    this.#agent = createAgent(runtime, { ...defaults, tools, limits });
  }

  get mode(): Mode {
    return this.#runtime.gate.mode;
  }

  set mode(next: Mode) {
    this.#runtime.gate.mode = checkOptions(mode, next, "session.mode");
  }

  get messages() {
    return [...this.#agent.log.state.messages];
  }

  get usage() {
    return { ...this.#agent.log.state.usage };
  }

  get unknownCalls() {
    return [...this.#agent.log.state.unknownCalls];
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
      const turn = new Turn(this.#agent, this.#scope(signal, reader), { output: options.output });
      this.#turn = turn;
      // The inbox is emptied first, since what is steered in from here on must follow the question.
      deliverInbox(this.#agent.log);
      await this.#addMemoryIndex(turn.scope);
      await this.#toolbox.refresh(turn);
      return runTurn(turn, question);
    });
    // The session is free by now, so whoever hears this event may start the next turn.
    for (const listener of [this.#runtime, reader]) listener?.emit({ type: "done", result });
    return result;
  }

  async spawn<T>(
    tasks: readonly Task[],
    options: SpawnOptions<T> & Partial<Typed<T>> = {},
    { checkAnswer, ...common }: TaskInternals<T> = {},
  ): Promise<BatchResult<T>> {
    // This stands only if the checks below throw, since work that begins marks the session as used.
    if (this.#history === "none") this.#history = "refused";
    this.#refuseDeadlock("spawn");
    checkOptions(spawnOptions, options, "spawn");
    const jobs = planJobs(checkTasks(tasks), this.#runtime.catalogs.roles, common);
    const onResult = shielded("onResult", options.onResult);
    return this.#track([options.signal], async (signal) => {
      const scope = this.#scope(signal);
      await this.#addMemoryIndex(scope);
      return runBatch(this.#runtime, jobs, scope, { output: options.output, checkAnswer, onResult });
    });
  }

  steer(message: Prompt): boolean {
    const question = checkPrompt(message);
    if (!this.#turn?.steerable || this.#turn.scope.signal.aborted) return false;
    refuseOversized(question, this.#agent.model.contextWindow);
    this.#agent.log.append({ kind: "steer", ...question });
    return true;
  }

  async compact(options: RunOptions = {}): Promise<void> {
    checkOptions(compactOptions, options, "compact");
    await this.#exclusively([options.signal], async (signal) => {
      await compactNow(new Turn(this.#agent, this.#scope(signal)));
      await this.#agent.log.sync();
    });
  }

  async clear(): Promise<void> {
    const { logs, catalogs, emit } = this.#runtime;
    const notice = (message: string) => emit({ type: "notice", message });
    if (this.#running.size > 0 && !this.#closing) throw busy();
    await this.#exclusively([], async () => {
      this.#clearing = true;
      await this.#background?.stop();
      await logs.clear();
      this.#agent.tokenCorrection = 0;
      await addContextFiles(logs.main, this.#options, catalogs.root, notice);
      await logs.main.written();
    });
  }

  acknowledge(): Promise<void> {
    return this.#track([], async () => {
      if (this.#agent.log.state.unknownCalls.length === 0) return;
      this.#agent.log.append({ kind: "acknowledge" });
      await this.#agent.log.sync();
    });
  }

  close(): Promise<void> {
    this.#closing ??= Promise.resolve().then(async () => {
      await Promise.allSettled([...this.#running, this.#background?.stop()]);
      const discard = this.#history === "refused";
      await this.#toolbox.close().finally(() => this.#runtime.logs.close({ discard }));
    });
    // The abort comes last, so that a listener to the abort finds the session closed.
    this.#lifetime.abort();
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #scope(signal: AbortSignal, reader?: Reader): Scope {
    const { meter, emit } = this.#runtime;
    if (!reader) return { signal, meter, preface: [], emit };
    const emitToBoth = (event: SessionEvent) => {
      emit(event);
      reader.emit(event);
    };
    return { signal, meter, preface: [], emit: emitToBoth, waitForReader: () => reader.caughtUp(signal) };
  }

  /** Puts the memory index, as it is now, before each request of the scope. */
  async #addMemoryIndex(scope: Scope): Promise<void> {
    if (!this.#options.memory) return;
    const { text, skipped } = await readMemoryIndex(this.#options.home);
    const unreported = skipped.filter(({ path }) => !this.#reportedMemories.has(path));
    reportSkipped(unreported, (message) => scope.emit({ type: "notice", message }));
    for (const { path } of skipped) this.#reportedMemories.add(path);
    if (text) scope.preface = [{ role: "user", text }];
  }

  async #exclusively<T>(signals: Signals, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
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
  async #track<T>(signals: Signals, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    if (this.#closing) throw closed();
    if (this.#clearing) throw busy();
    this.#runtime.logs.failed.throwIfAborted();
    this.#history = "used";
    using controller = linkedController(this.#lifetime.signal, ...signals);
    const running = work(controller.signal);
    this.#running.add(running);
    return await running.finally(() => this.#running.delete(running));
  }

  #refuseDeadlock(method: string): void {
    if (!this.#runtime.callbacks.inside) return;
    throw new MinoError(
      "invalid_input",
      `${method}() from a policy, a guard or a subagent's tool could wait for itself. Call it outside, or in another session.`,
    );
  }

  #refuseUnknownCalls(): void {
    const names = this.#agent.log.state.unknownCalls.map(({ name }) => name).join(", ");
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
