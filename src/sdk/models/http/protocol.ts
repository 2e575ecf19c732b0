import { createHash } from "node:crypto";
import { isObject, parseJson } from "../../../util/json.js";
import type { Message, ToolCall } from "../../core/messages.js";
import type { ModelRequest, ModelResponse } from "../../core/model.js";
import type { ResponseOutput } from "./response-output.js";
import type { Service } from "./service.js";

/** One of the APIs that Mino speaks itself. */
export interface Protocol {
  headersOf?(request: WireRequest<unknown>, service: Service): Record<string, string>;
  /** Returns a request's body. The user's `body` option is merged into it afterwards. */
  bodyOf(request: WireRequest<unknown>, service: Service, stream: boolean): object;
  Reader: new (output: ResponseOutput) => ResponseReader<unknown>;
}

/** A `State` is what a service wants back with one of its responses, such as signed reasoning. The log stores it. */
export interface WireRequest<State> extends ModelRequest {
  states: ReadonlyMap<Message, State | undefined>;
  /** Claude has declined in this conversation, so the request lets the service pass it to another model. */
  fallsBack: boolean;
}

/** A vendor's type as the services that copy its API send it: any field but the tag `type` may be missing. */
export type Loose<T> = T extends string
  ? T
  : T extends readonly (infer Item)[]
    ? Loose<Item>[]
    : T extends object
      ? { [Key in keyof T]?: Loose<T[Key]> } & Pick<T, keyof T & "type">
      : T;

/** What a reader gives at the end of a response. The rest has gone to the `ResponseOutput` as it came. */
export type ResponseEnding<State> = Omit<ModelResponse, "text" | "usage" | "providerData"> & {
  state?: State;
};

/** Gathers one response. */
export interface ResponseReader<State> {
  /** Takes one streamed event, and says whether it was the last. */
  readEvent(event: object): boolean;
  /** Takes an unstreamed body, and says whether it was a response. */
  readBody(body: object): boolean;
  /** `closed` says whether the stream had a last event. Throws if the response is unfinished. */
  finish(closed: boolean): ResponseEnding<State>;
}

/** OpenAI takes a key of at most 64 characters. It gets a hash, since a caller's id may name a user. */
export function cacheKeyOf({ sessionId, cacheKey }: ModelRequest): string {
  return cacheKey?.slice(0, 64).toWellFormed() ?? createHash("sha256").update(sessionId).digest("hex");
}

/** llama.cpp may send arguments as an object. */
export function argumentText(value: unknown): string {
  return typeof value === "string" ? value : value ? JSON.stringify(value) : "";
}

/** Services refuse a history that holds a malformed call, even one that their own model made. */
export function wellFormedCall(call: ToolCall): Omit<ToolCall, "id"> {
  return {
    name: call.name.replace(/[^\w-]/g, "_").slice(0, 64) || "_",
    arguments: isObject(parseJson(call.arguments)) ? call.arguments : "{}",
  };
}

export function imageUrls(message: Message & { role: "user" | "tool" }): string[] {
  return (message.images ?? []).map(({ mediaType, base64 }) => `data:${mediaType};base64,${base64}`);
}
