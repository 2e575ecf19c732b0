import type { Message } from "../../core/messages.js";
import { imageUrls, type Protocol, wellFormedCall } from "../http/protocol.js";
import { type OutputItem, ResponsesReader } from "./responses-reader.js";

/** Speaks the Responses API without its storage, so each request carries the whole history. */
export const responses: Protocol<OutputItem[]> = {
  historyField: "input",
  fields: ({ instructions, sessionId }) => ({
    instructions,
    store: false,
    include: ["reasoning.encrypted_content"],
    prompt_cache_key: sessionId.slice(0, 64),
  }),
  leadingItems: () => [],
  // Left out, `strict` turns on, and the model then fills in every optional argument.
  tool: ({ name, description, parameters }) => ({
    type: "function",
    name,
    description,
    parameters,
    strict: false,
  }),
  items(message, state) {
    if (message.role === "assistant") return assistantItems(message, state);
    if (message.role === "tool")
      return [{ type: "function_call_output", call_id: message.callId, output: message.text }];
    const images = imageUrls(message).map((image_url) => ({
      type: "input_image",
      image_url,
      detail: "auto",
    }));
    return [
      { type: "message", role: "user", content: [{ type: "input_text", text: message.text }, ...images] },
    ];
  },
  reader: (output) => new ResponsesReader(output),
};

function assistantItems(
  message: Message & { role: "assistant" },
  output: OutputItem[] | undefined,
): object[] {
  const calls = message.calls.map((call) => ({
    type: "function_call",
    call_id: call.id,
    ...wellFormedCall(call),
  }));
  // Calls are matched by position, since their ids may have been replaced.
  if (output)
    return output.map((item) => (item.type === "function_call" ? { ...item, ...calls.shift() } : item));
  const content = [{ type: "output_text", text: message.text, annotations: [] }];
  return message.text ? [{ type: "message", role: "assistant", content }, ...calls] : calls;
}
