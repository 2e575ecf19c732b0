import { isObject, parseJson } from "../../../util/json.js";
import type { Message, ToolCall } from "../../core/messages.js";
import type { ModelRequest, ModelResponse } from "../../core/model.js";
import type { ResponseText } from "./response-text.js";

/** Describes one wire protocol. `State` is what a service wants back with a message, and is stored in the log. */
export interface Protocol<State> {
  /** Names the body's field that holds the history. */
  historyField: string;
  /** Returns the body's fields other than the model, the history and the tools. */
  fields(request: ModelRequest, stream: boolean): object;
  /** Returns the items that come before the messages in the history. */
  leadingItems(request: ModelRequest): object[];
  tool(tool: ModelRequest["tools"][number]): object;
  items(message: Message, state: State | undefined, model: string): object[];
  reader(output: ResponseText): ResponseReader<State>;
}

/** Gathers one response. Its text and reasoning go to the `ResponseText` as they come. */
export interface ResponseReader<State> {
  /** Takes one streamed event, and says whether it was the last. */
  readEvent(event: object): boolean;
  /** Takes an unstreamed body, and says whether it was a response. */
  readBody(body: object): boolean;
  /** `closed` says whether the stream had a last event. Throws if the response is unfinished. */
  finish(closed: boolean): Pick<ModelResponse, "calls" | "usage" | "truncated"> & { state?: State };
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

export function imageUrls(message: Message & { role: "user" }): string[] {
  return (message.images ?? []).map(({ mediaType, base64 }) => `data:${mediaType};base64,${base64}`);
}
