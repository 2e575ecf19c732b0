import { paragraphs } from "../../util/text.js";
import type { Message, ToolCall } from "../core/messages.js";
import { addUsage, NO_USAGE, type Usage } from "../core/usage.js";
import { messageTokens } from "../models/tokens.js";
import type { LogRecord, RecordOf } from "./records.js";
import { TurnState } from "./turn-state.js";

const IMAGES_REMOVED = "[Mino] The images of this message were removed, since the service refused them.";

/** A call that has no result yet. */
export interface OpenCall {
  call: ToolCall;
  /** Is present while the call waits for an answer. */
  deferred?: RecordOf<"tool_deferred">;
  start?: RecordOf<"tool_start">;
  /** The caller knows that a crash interrupted it. */
  acknowledged?: boolean;
}

/** Where a turn began. The lists are shared with the state, which only adds to them or replaces them whole. */
interface TurnStart {
  question: RecordOf<"question">;
  messages: readonly Message[];
  questions: readonly number[];
  /** The model whose `providerData` is in `messages`. */
  model?: string;
  lengths: Record<"messages" | "questions" | "effects" | "news" | "background", number>;
}

/** All that an agent knows, as the sum of its log's records. Live or resumed, it changes only by `apply`. */
export class State {
  header?: RecordOf<"session">;
  agents?: RecordOf<"session_agents">;
  skills?: RecordOf<"session_skills">;
  messages: Message[] = [];
  /** The estimated size of `messages`. */
  tokens = 0;
  /** How many leading messages are context files, which are never summarised. */
  pinned = 0;
  /** Where each turn's question is in `messages`. */
  questions: number[] = [];
  /** The start of every turn, summarised or not, from which `rewind` restores the conversation. */
  readonly turnStarts: TurnStart[] = [];
  /** The tool of each call with effects that has begun. `rewind` removes none, since the effects stay. */
  readonly effects: string[] = [];
  /** What the model was told of events outside its turns. `rewind` tells it again, since they still happened. */
  readonly #news: RecordOf<"note" | "background_result">[] = [];
  usage = NO_USAGE;
  inTurn = false;
  /** The turn has stopped, with nothing running, until its deferred calls are answered. */
  waiting = false;
  /** The turn that is under way, or else the last one. */
  turn = new TurnState();
  readonly callIds = new Set<string>();
  readonly openCalls = new Map<string, OpenCall>();
  unknownCalls: ToolCall[] = [];
  /** The version of each file that the agent last read or wrote, by its path in the project. */
  readonly knownFiles = new Map<string, string>();
  /** These messages arrived from outside the loop, and wait for the next request. */
  inbox: RecordOf<"steer" | "background_result">[] = [];
  /** Maps each background subagent's id to its label while it runs, and to null once it has ended. */
  readonly background = new Map<string, string | null>();

  /** Responses keep their `providerData` only if `model` made them. */
  constructor(public model?: string) {}

  /** A service would refuse the `providerData` of another model. */
  changeModel(model: string): void {
    if (model === this.model) return;
    this.model = model;
    this.messages = this.messages.map(withoutProviderData);
    this.tokens = messageTokens(this.messages);
  }

  /** Throws when the record cannot follow those before it. */
  apply(record: LogRecord): void {
    switch (record.kind) {
      case "session":
        this.header = record;
        break;
      case "session_agents":
        this.agents = record;
        break;
      case "session_skills":
        this.skills = record;
        break;
      case "context":
        this.pinned = this.#add(noteMessage(record.text));
        break;
      case "question":
        this.#beginTurn(record);
        break;
      case "rewind":
        this.#rewind(record);
        break;
      case "note":
        this.turn.warnedOfLimit ||= record.limitWarning ?? false;
        this.turn.toldOfWrittenCall ||= record.writtenCall ?? false;
        this.turn.metLimit ||= this.turn.warnedOfLimit;
        this.#tell(record);
        break;
      case "response":
        this.#addResponse(record);
        this.turn.addResponse(record);
        break;
      case "tool_deferred":
        this.#openCall(record.call.callId).deferred = record;
        break;
      case "tool_start":
        this.#start(record);
        break;
      case "tool_result":
        this.#addResult(record);
        break;
      case "turn_wait":
        this.waiting = true;
        break;
      case "turn_continue":
        this.#continue(record);
        break;
      case "turn_end":
        this.inTurn = this.waiting = false;
        this.turn.error = record.error;
        break;
      case "usage":
        this.#count(record.usage);
        break;
      case "summary":
        this.#summarise(record);
        break;
      case "shorten":
        this.#shorten(record);
        break;
      case "acknowledge":
        this.unknownCalls = [];
        for (const open of this.openCalls.values()) open.acknowledged = true;
        break;
      case "steer":
        this.inbox.push(record);
        break;
      case "background_start":
        this.background.set(record.id, record.label);
        this.turn.subagents++;
        break;
      case "background_result":
        this.background.set(record.id, null);
        this.inbox.push(record);
        break;
      case "deliver":
        for (const waiting of this.inbox.splice(0))
          if (waiting.kind === "steer") this.#add(userMessage(waiting));
          else this.#tell(waiting);
        break;
    }
  }

  #add(message: Message): number {
    if (message.role !== "tool" && this.openCalls.size > 0) throw new Error("an earlier call has no result");
    if (message.role !== "tool") this.turn.leaveResponse();
    this.tokens += messageTokens([message]);
    return this.messages.push(Object.freeze(message));
  }

  #tell(record: RecordOf<"note" | "background_result">): void {
    if (record.kind === "background_result" || record.undo) this.#news.push(record);
    this.#add(noteMessage(record.text));
  }

  #beginTurn(question: RecordOf<"question">): void {
    const { messages, questions, effects } = this;
    const lengths = {
      messages: messages.length,
      questions: questions.length,
      effects: effects.length,
      news: this.#news.length,
      background: this.background.size,
    };
    this.turnStarts.push({ question, messages, questions, model: this.model, lengths });
    this.inTurn = true;
    this.turn = new TurnState();
    this.turn.parentCallId = question.callId;
    questions.push(this.#add(userMessage(question)) - 1);
  }

  #rewind({ turns }: RecordOf<"rewind">): void {
    const [start] = this.turnStarts.splice(turns);
    if (!start || this.inTurn) throw new Error("it names a turn that does not exist, or has not ended");
    this.messages = start.messages.slice(0, start.lengths.messages);
    if (start.model !== this.model) this.messages = this.messages.map(withoutProviderData);
    this.questions = start.questions.slice(0, start.lengths.questions);
    this.tokens = messageTokens(this.messages);
    this.turn = new TurnState();
    this.inbox = this.inbox.filter(({ kind }) => kind !== "steer");
    const startedEarlier = [...this.background.keys()].slice(0, start.lengths.background);
    for (const news of this.#news.splice(start.lengths.news))
      if (news.kind === "note" || startedEarlier.includes(news.id)) this.#tell(news);
    // The model may now hold an older text than it last read. No file has this version, so it must read again.
    for (const path of this.knownFiles.keys()) this.knownFiles.set(path, "forgotten");
  }

  #count(usage: Usage): void {
    this.usage = addUsage(this.usage, usage);
    if (this.inTurn) this.turn.usage = addUsage(this.turn.usage, usage);
  }

  #addResponse({ model, text, calls, providerData, usage }: RecordOf<"response">): void {
    const own = model === this.model && providerData !== undefined;
    this.#add({ role: "assistant", text, calls, ...(own && { providerData }) });
    this.#count(usage);
    for (const call of calls) {
      this.callIds.add(call.id);
      this.openCalls.set(call.id, { call });
    }
  }

  #start(record: RecordOf<"tool_start">): void {
    const { call } = this.#openCall(record.callId);
    const edited = record.arguments === undefined ? call : { ...call, arguments: record.arguments };
    this.openCalls.set(call.id, { call: edited, start: record });
    this.turn.subagents += record.subagents?.length ?? 0;
    if (!record.readOnly) this.effects.push(call.name);
    if (edited === call) return;
    this.messages = this.messages.map((message) => {
      if (message.role !== "assistant" || !message.calls.includes(call)) return message;
      return Object.freeze({ ...message, calls: message.calls.with(message.calls.indexOf(call), edited) });
    });
    this.tokens = messageTokens(this.messages);
  }

  #continue({ text }: RecordOf<"turn_continue">): void {
    if (text) this.#add(noteMessage(text));
    if (!this.inTurn) this.turn.renew();
    for (const open of this.openCalls.values()) open.acknowledged = false;
    this.inTurn = true;
    this.waiting = false;
  }

  #addResult(record: RecordOf<"tool_result">): void {
    const { callId, status, text, images } = record;
    const { call } = this.#openCall(callId);
    this.openCalls.delete(callId);
    this.turn.addResult(call, record);
    if (record.file) this.knownFiles.set(record.file.path, record.file.version);
    if (status === "unknown" && !record.acknowledged) this.unknownCalls.push(call);
    this.#add({ role: "tool", callId, status, text, ...(images?.length && { images }) });
    if (this.openCalls.size === 0) this.#orderResults();
  }

  /** Deferred calls may be answered in any order, and some services match results to calls by position. */
  #orderResults(): void {
    const index = this.messages.findLastIndex(({ role }) => role !== "tool");
    const response = this.messages[index];
    if (response?.role !== "assistant") return;
    const places = new Map(response.calls.map(({ id }, place) => [id, place]));
    const placeOf = (message: Message) => (message.role === "tool" && places.get(message.callId)) || 0;
    for (const result of this.messages.splice(index + 1).sort((a, b) => placeOf(a) - placeOf(b)))
      this.messages.push(result);
  }

  #openCall(id: string) {
    const open = this.openCalls.get(id);
    if (!open) throw new Error("it names a call that is not open");
    return open;
  }

  #summarise({ from, to, text }: RecordOf<"summary">): void {
    if (from >= to || to > this.messages.length) throw new Error("it names messages that do not exist");
    this.messages = this.messages.toSpliced(from, to - from, Object.freeze(noteMessage(text)));
    this.questions = this.questions
      .filter((index) => index < from || index >= to)
      .map((index) => (index < from ? index : index - (to - from) + 1));
    this.tokens = messageTokens(this.messages);
  }

  #shorten({ results, imagesFrom = Infinity }: RecordOf<"shorten">): void {
    const shortened = new Map(results.map((result) => [result.callId, result]));
    this.messages = this.messages.map((message, index) => {
      if (index >= imagesFrom && "images" in message)
        return Object.freeze({
          ...(message.role === "user" && { typedLength: message.text.length }),
          ...withoutImages(message),
          text: paragraphs(message.text, IMAGES_REMOVED),
        });
      const result = message.role === "tool" && shortened.get(message.callId);
      if (!result) return message;
      return Object.freeze({
        ...(result.withoutImages ? withoutImages(message) : message),
        text: result.text,
      });
    });
    this.tokens = messageTokens(this.messages);
  }
}

function withoutProviderData(message: Message): Message {
  if (message.role !== "assistant") return message;
  const { providerData, ...rest } = message;
  return Object.freeze(rest);
}

function withoutImages(message: Message): Message {
  if (message.role === "assistant") return message;
  const { images, ...rest } = message;
  return rest;
}

export function userMessage({ text, images, typedLength }: Omit<RecordOf<"question">, "kind">): Message {
  return {
    role: "user",
    text,
    ...(images?.length && { images }),
    ...(typedLength !== undefined && { typedLength }),
  };
}

/** The model gets Mino's own words as a message from the user. */
const noteMessage = (text: string) => userMessage({ text, typedLength: 0 });
