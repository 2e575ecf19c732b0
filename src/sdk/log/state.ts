import { paragraphs } from "../../util/text.js";
import type { Message, ToolCall } from "../core/messages.js";
import { addUsage, NO_USAGE } from "../core/usage.js";
import { messageTokens } from "../models/tokens.js";
import type { LogRecord, RecordOf } from "./records.js";
import { TurnState } from "./turn-state.js";

const IMAGES_REMOVED = "[Mino] The images of this message were removed, since the service refused them.";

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
  usage = NO_USAGE;
  inTurn = false;
  /** The turn that is under way, or else the last one. */
  turn = new TurnState();
  readonly callIds = new Set<string>();
  readonly openCalls = new Map<string, { call: ToolCall; start?: RecordOf<"tool_start"> }>();
  unknownCalls: ToolCall[] = [];
  /** These messages arrived from outside the loop, and wait for the next request. */
  inbox: RecordOf<"steer" | "background_result">[] = [];
  /** Maps each background subagent's id to its label while it runs, and to null once it has ended. */
  readonly background = new Map<string, string | null>();

  /** Responses keep their `providerData` only if `model` made them. */
  constructor(readonly model?: string) {}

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
        this.pinned = this.#add(userMessage(record));
        break;
      case "question":
        this.inTurn = true;
        this.turn = new TurnState();
        this.questions.push(this.#add(userMessage(record)) - 1);
        break;
      case "note":
        this.turn.warnedOfLimit ||= record.limitWarning ?? false;
        this.#add(userMessage(record));
        break;
      case "response":
        this.#addResponse(record);
        this.turn.addResponse(record);
        break;
      case "tool_start":
        this.#openCall(record.callId).start = record;
        break;
      case "tool_result":
        this.#addResult(record);
        break;
      case "turn_end":
        this.inTurn = false;
        break;
      case "usage":
        this.usage = addUsage(this.usage, record.usage);
        break;
      case "summary":
        this.#summarise(record);
        break;
      case "shorten":
        this.#shorten(record);
        break;
      case "acknowledge":
        this.unknownCalls = [];
        break;
      case "steer":
        this.inbox.push(record);
        break;
      case "background_start":
        this.background.set(record.id, record.label);
        break;
      case "background_result":
        this.background.set(record.id, null);
        this.inbox.push(record);
        break;
      case "deliver":
        for (const waiting of this.inbox.splice(0)) this.#add(userMessage(waiting));
        break;
    }
  }

  #add(message: Message): number {
    if (message.role !== "tool" && this.openCalls.size > 0) throw new Error("an earlier call has no result");
    if (message.role !== "tool") this.turn.leaveResponse();
    this.tokens += messageTokens([message]);
    return this.messages.push(Object.freeze(message));
  }

  #addResponse({ model, text, calls, providerData, usage }: RecordOf<"response">): void {
    const own = model === this.model && providerData !== undefined;
    this.#add({ role: "assistant", text, calls, ...(own && { providerData }) });
    this.usage = addUsage(this.usage, usage);
    for (const call of calls) {
      this.callIds.add(call.id);
      this.openCalls.set(call.id, { call });
    }
  }

  #addResult(record: RecordOf<"tool_result">): void {
    const { callId, status, text, images } = record;
    const { call } = this.#openCall(callId);
    this.openCalls.delete(callId);
    this.turn.addResult(call, record);
    if (status === "unknown" && !record.acknowledged) this.unknownCalls.push(call);
    this.#add({ role: "tool", callId, status, text, ...(images?.length && { images }) });
  }

  #openCall(id: string) {
    const open = this.openCalls.get(id);
    if (!open) throw new Error("it names a call that is not open");
    return open;
  }

  #summarise({ from, to, text }: RecordOf<"summary">): void {
    if (from >= to || to > this.messages.length) throw new Error("it names messages that do not exist");
    this.messages.splice(from, to - from, Object.freeze(userMessage({ text })));
    this.questions = this.questions
      .filter((index) => index < from || index >= to)
      .map((index) => (index < from ? index : index - (to - from) + 1));
    this.tokens = messageTokens(this.messages);
  }

  #shorten({ results, imagesFrom = Infinity }: RecordOf<"shorten">): void {
    const shortened = new Map(results.map((result) => [result.callId, result]));
    this.messages = this.messages.map((message, index) => {
      if (index >= imagesFrom && "images" in message)
        return Object.freeze({ ...withoutImages(message), text: paragraphs(message.text, IMAGES_REMOVED) });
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

function withoutImages(message: Message): Message {
  if (message.role === "assistant") return message;
  const { images, ...rest } = message;
  return rest;
}

export function userMessage({ text, images }: Omit<RecordOf<"question">, "kind">): Message {
  return { role: "user", text, ...(images?.length && { images }) };
}
