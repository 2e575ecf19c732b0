import { hasCode } from "../../util/errors.js";
import { shielded } from "../../util/listener.js";
import type { Agent } from "../agent/agent.js";
import { deliverInbox } from "../agent/ask.js";
import { compactNow } from "../agent/context.js";
import { checkQuestion, type Question, refuseOversized, runTurn } from "../agent/loop.js";
import { undone } from "../agent/prompts.js";
import { Turn } from "../agent/turn.js";
import { checkOptions } from "../check.js";
import { MinoError, stopped } from "../core/errors.js";
import type { SessionEvent } from "../core/events.js";
import { type Amount, amountOf } from "../core/ledger.js";
import type { Prompt } from "../core/messages.js";
import type { Model } from "../core/model.js";
import type { BatchResult, RunResult } from "../core/results.js";
import type { TurnState } from "../log/turn-state.js";
import type { Mode } from "../permissions/decide.js";
import { jobsOf } from "../sandbox/jobs.js";
import { Background } from "../subagents/background.js";
import { type BatchOptions, runBatch } from "../subagents/batch.js";
import { checkFollowUps } from "../subagents/follow-ups.js";
import { planJobs, type Task, type TaskSpec } from "../subagents/jobs.js";
import { Activity, busy } from "./activity.js";
import { addContextFiles, agentInfo } from "./catalogs.js";
import {
  checkPrompt,
  checkTasks,
  compactOptions,
  continueOptions,
  execOptions,
  runOptions,
  spawnOptions,
} from "./inputs.js";
import { mainAgent } from "./main-agent.js";
import { mode, refuseConflicts, sessionOptions } from "./options.js";
import { promptOf, rewind } from "./rewind.js";
import { type OwnedRuntime, scopeOf } from "./runtime.js";
import { type Reader, streamOf } from "./stream.js";
import type { ContinueOptions, RunOptions, Session, SpawnOptions, Typed } from "./types.js";
import {
  abandonTurn,
  checkContinue,
  leaveTurn,
  refuseUnknownCalls,
  settledMessages,
  unknownCalls,
} from "./unfinished.js";

export class OpenSession implements Session {
  readonly id: string;
  readonly cwd: string;
  readonly agents: Session["agents"];
  readonly skills: Session["skills"];
  readonly skipped: Session["skipped"];
  readonly #runtime: OwnedRuntime;
  readonly #activity: Activity;
  readonly #agent: Agent;
  readonly #background?: Background;
  /** A new session that was asked for a batch, and never began any work, is not worth keeping. */
  #askedForBatch = false;
  #turn?: Turn;
  /** The log's last turn at opening, and what it had spent. That counts against the budget if the turn goes on. */
  #earlier?: { turn: TurnState; spent: Amount };

  constructor(runtime: OwnedRuntime) {
    const { logs, catalogs, defaults, options } = runtime;
    this.id = logs.id;
    this.cwd = defaults.workspace.root;
    this.agents = catalogs.roles.map(agentInfo);
    this.skills = catalogs.skills.map(({ name, description, builtin }) => ({ name, description, builtin }));
    this.skipped = catalogs.skipped;
    this.#runtime = runtime;
    this.#earlier = { turn: logs.main.state.turn, spent: amountOf(logs.main.state.turn.usage) };
    this.#activity = new Activity(logs);
    this.#background = options.background
      ? new Background(runtime, this.#activity.signal, () => this.#endChangesIfIdle())
      : undefined;
    this.#agent = mainAgent(runtime, this.exec.bind(this), this.#background);
  }

  get mode(): Mode {
    return this.#runtime.gate.mode;
  }

  set mode(next: Mode) {
    this.#runtime.gate.mode = checkOptions(mode, next, "session.mode");
  }

  get model(): Model {
    return this.#agent.model;
  }

  set model(next: Model) {
    const { options, defaults } = this.#runtime;
    const model = checkOptions(sessionOptions.shape.model, next, "session.model");
    if (model === this.model) return;
    if (this.#turn) throw busy();
    refuseConflicts({ ...options, model });
    defaults.model = this.#agent.model = model;
    this.#agent.log.state.changeModel(model.name);
  }

  get messages() {
    return this.#turn ? [...this.#agent.log.state.messages] : settledMessages(this.#runtime.logs);
  }

  get prompts() {
    return this.#agent.log.state.turnStarts.map(({ question }) => promptOf(question));
  }

  get usage() {
    return { ...this.#agent.log.state.usage };
  }

  get unknownCalls() {
    return this.#turn ? [] : unknownCalls(this.#runtime.logs);
  }

  get jobs() {
    return jobsOf(this.#runtime.defaults.sandbox);
  }

  get pending() {
    return this.#runtime.logs.deferred.map(({ call }) => structuredClone(call));
  }

  run<T>(prompt: Prompt, options?: RunOptions & Partial<Typed<T>>): Promise<RunResult<T>> {
    return this.#run(prompt, options);
  }

  stream<T>(prompt: Prompt, options?: RunOptions & Partial<Typed<T>>): AsyncIterable<SessionEvent<T>> {
    return streamOf((reader) => this.#run(prompt, options, reader)) as AsyncIterable<SessionEvent<T>>;
  }

  continue<T>(options?: ContinueOptions & Partial<Typed<T>>): Promise<RunResult<T>> {
    return this.#continue(options);
  }

  continueStream<T>(options?: ContinueOptions & Partial<Typed<T>>): AsyncIterable<SessionEvent<T>> {
    return streamOf((reader) => this.#continue(options, reader)) as AsyncIterable<SessionEvent<T>>;
  }

  async #continue<T>(options: ContinueOptions & Partial<Typed<T>> = {}, reader?: Reader) {
    checkOptions(continueOptions, options, "continue");
    return this.#takeTurn(undefined, options, reader);
  }

  async #run<T>(prompt: Prompt, options: RunOptions & Partial<Typed<T>> = {}, reader?: Reader) {
    const question = checkPrompt(prompt);
    checkOptions(runOptions, options, "run");
    return this.#takeTurn(question, options, reader);
  }

  /** Without a question, the unfinished turn goes on. */
  async #takeTurn<T>(
    question: Question | undefined,
    options: ContinueOptions & Partial<Typed<T>>,
    reader?: Reader,
  ) {
    const { logs, budget, toolbox, checkpoints, addMemoryIndex } = this.#runtime;
    const answers = new Map(Object.entries(options.answers ?? {}));
    const running = this.#activity.exclusively([options.signal, reader?.left], async (signal) => {
      this.#refuseDeadlock(question ? "run" : "continue");
      refuseUnknownCalls(logs);
      if (question && logs.deferred.length > 0) {
        // A message that is refused must not cost the user their pending calls.
        if (signal.aborted) throw stopped(signal);
        checkQuestion(this.#agent, question);
      }
      if (question) abandonTurn(logs);
      else checkContinue(logs, answers);
      if (!question && this.#earlier?.turn === logs.main.state.turn) {
        budget.carryOver(this.#earlier.spent);
        this.#earlier = undefined;
      }
      // The inbox is emptied first, since what is steered in from here on must follow the question.
      if (question) deliverInbox(logs.main);
      const scope = { ...scopeOf(this.#runtime, signal, reader), answers };
      const turn = new Turn(this.#agent, scope, { output: options.output });
      this.#turn = turn;
      try {
        await addMemoryIndex(turn.scope);
        await toolbox.refresh(turn);
        return await runTurn(turn, question);
      } finally {
        this.#turn = undefined;
        checkpoints?.endTurn();
      }
    });
    // The session is free once `running` settles, so whoever hears the last event may start the next turn.
    const emit = (event: SessionEvent) => {
      for (const listener of [this.#runtime, reader]) listener?.emit(event);
    };
    const result = await running.catch((error: unknown) => {
      if (hasCode(error, "approval_pending")) emit({ type: "approval_pending", calls: this.pending });
      throw error;
    });
    emit({ type: "done", result });
    return result;
  }

  async spawn<T>(tasks: readonly Task[], options: SpawnOptions<T> & Partial<Typed<T>> = {}) {
    this.#askedForBatch = true;
    checkOptions(spawnOptions, options, "spawn");
    return this.runTasks(checkTasks(tasks), { ...options, onResult: shielded("onResult", options.onResult) });
  }

  /** Does the work of `spawn`, for tasks and options that need no checking. */
  async runTasks<T>(
    tasks: readonly TaskSpec[],
    options: RunOptions & BatchOptions<T>,
  ): Promise<BatchResult<T>> {
    const { logs, catalogs, addMemoryIndex } = this.#runtime;
    this.#refuseDeadlock("spawn");
    const planned = planJobs(tasks, catalogs.roles);
    if (planned.some(({ isolated }) => isolated)) this.#requireProject("An isolated task");
    if (planned.some(({ cwd }) => cwd)) this.#requireProject("A task's cwd");
    return this.#activity.track([options.signal], async (signal) => {
      const jobs = await checkFollowUps(this.#runtime, planned, logs.inOpenBatch);
      await logs.claim();
      const scope = scopeOf(this.#runtime, signal);
      await addMemoryIndex(scope);
      return runBatch(this.#runtime, jobs, scope, options).finally(() => this.#endChangesIfIdle());
    });
  }

  steer(message: Prompt): boolean {
    const question = checkPrompt(message);
    if (!this.#turn?.steerable || this.#turn.scope.signal.aborted) return false;
    refuseOversized(question, this.#agent.model.contextWindow);
    this.#agent.log.append({ kind: "steer", ...question });
    return true;
  }

  async exec(command: string, options: Parameters<Session["exec"]>[1] = {}) {
    const { signal, ...rest } = checkOptions(execOptions, options, "exec");
    this.#requireProject("exec()");
    return this.#activity.track([signal], async (stop) =>
      (await import("./exec.js")).exec(this.#runtime, command, { ...rest, signal: stop }),
    );
  }

  diff(): Promise<string> {
    return this.#activity.track([], async () => this.#requireCheckpoints().diff());
  }

  undo(): ReturnType<Session["undo"]> {
    const { logs, activeSubagents } = this.#runtime;
    return this.#activity.alone(async () => {
      if (activeSubagents.size > 0) throw busy();
      const checkpoints = this.#requireCheckpoints();
      leaveTurn(logs);
      await logs.claim();
      const result = await checkpoints.undo();
      if (result.restored.length > 0)
        logs.main.append({ kind: "note", text: undone(result.restored), undo: true });
      await logs.main.sync();
      // The files are back whatever this says, and the next command checks again.
      await this.jobs.stopOutdated(this.#activity.signal).catch(() => {});
      return result;
    });
  }

  rewind(index = -1): Promise<void> {
    const { logs, activeSubagents } = this.#runtime;
    return this.#activity.alone(async () => {
      if (activeSubagents.size > 0) throw busy();
      rewind(logs, index);
      this.#agent.tokenCorrection = 0;
      await logs.main.sync();
    });
  }

  async compact(options: RunOptions & { focus?: string } = {}): Promise<void> {
    checkOptions(compactOptions, options, "compact");
    await this.#activity.exclusively([options.signal], async (signal) => {
      leaveTurn(this.#runtime.logs);
      await compactNow(new Turn(this.#agent, scopeOf(this.#runtime, signal)), options.focus);
      await this.#agent.log.sync();
    });
  }

  clear(): Promise<void> {
    const { logs, catalogs, options, notice } = this.#runtime;
    return this.#activity.alone(async () => {
      await this.#background?.stop();
      await this.jobs.clear();
      await logs.clear();
      this.#agent.tokenCorrection = 0;
      await addContextFiles(logs.main, options, catalogs.root, notice);
      await logs.main.written();
    });
  }

  acknowledge(): Promise<void> {
    return this.#activity.track([], async () => {
      if (this.unknownCalls.length === 0) return;
      this.#agent.log.append({ kind: "acknowledge" });
      await this.#agent.log.sync();
    });
  }

  close(): Promise<void> {
    const { logs, toolbox, checkpoints, defaults } = this.#runtime;
    return this.#activity.close(async () => {
      await this.#background?.stop();
      const discard = this.#askedForBatch && !this.#activity.used;
      await Promise.all([
        toolbox.close(),
        checkpoints?.close(),
        defaults.sandbox[Symbol.asyncDispose](),
      ]).finally(() => logs.close({ discard }));
    });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** Work outside a turn ends its own checkpoint, so that `undo` takes it back by itself. */
  #endChangesIfIdle(): void {
    if (!this.#turn && this.#runtime.activeSubagents.size === 0) this.#runtime.checkpoints?.endTurn();
  }

  #requireCheckpoints() {
    if (this.#runtime.checkpoints) return this.#runtime.checkpoints;
    throw new MinoError("invalid_options", "diff() and undo() need a session with the option checkpoints.");
  }

  #requireProject(what: string): void {
    if (!this.#runtime.options.project)
      throw new MinoError("invalid_input", `${what} needs a project. Leave out project: false.`);
  }

  #refuseDeadlock(method: string): void {
    if (!this.#runtime.callbacks.inside) return;
    throw new MinoError(
      "invalid_input",
      `${method}() from a policy, a guard, afterCall or a subagent's tool could wait for itself. Call it outside, or in another session.`,
    );
  }
}
