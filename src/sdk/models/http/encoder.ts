import type { Message } from "../../core/messages.js";
import type { ModelRequest } from "../../core/model.js";
import { withPrefixApart } from "../cache-marks.js";
import { ProviderData } from "../provider-data.js";
import { portableSchema } from "../tool-schema.js";
import type { Protocol } from "./protocol.js";
import type { Service } from "./service.js";

const LIST_END = Buffer.from("]}");

/** `bytes` holds a message's items, each with a comma before it. */
type Encoded = { role: Message["role"]; bytes: Buffer };

/** Makes request bodies. A message is serialised again only if its state or its cache mark changes. */
export class RequestEncoder<State> {
  readonly providerData: ProviderData<State>;
  readonly #messages = new WeakMap<Message, { state?: State; cacheMark: boolean; bytes: Buffer }>();
  readonly #tools = new WeakMap<ModelRequest["tools"], Buffer>();

  constructor(
    private readonly service: Service,
    private readonly protocol: Protocol<State>,
  ) {
    this.providerData = new ProviderData(`${service.api} ${service.baseURL.origin}`);
  }

  body(request: ModelRequest, stream: boolean): Buffer {
    const { protocol, service } = this;
    const { tool_choice, parallel_tool_calls, ...custom } = service.body;
    // Services refuse these two in a request without tools, such as one for a summary.
    const toolFields = request.tools.length > 0 && { tool_choice, parallel_tool_calls };
    const fields = {
      model: service.model,
      ...protocol.fields(request, stream),
      ...custom,
      ...toolFields,
      stream,
    };
    const messages = this.#encodeMessages(protocol.cacheMarks ? withPrefixApart(request) : request.messages);
    const [first, ...history] = [
      withLeadingCommas(protocol.leadingItems?.(request) ?? []),
      ...(protocol.joinsBlocks ? joinBlocks(messages) : messages.map(({ bytes }) => bytes)),
    ].filter((bytes) => bytes.length > 0);
    return Buffer.concat([
      Buffer.from(serialise(fields).slice(0, -1)),
      this.#toolsField(request.tools),
      Buffer.from(`,"${protocol.historyField}":[`),
      ...(first ? [first.subarray(1)] : []),
      ...history,
      LIST_END,
    ]);
  }

  #encodeMessages(given: readonly Message[]): Encoded[] {
    const messages = this.protocol.rearrange?.(given) ?? given;
    const states = this.providerData.statesOf(messages);
    const marks = this.protocol.cacheMarks?.(messages) ?? [];
    return messages.map((message, index) => ({
      role: message.role,
      bytes: this.#encode(message, states[index], marks.includes(index)),
    }));
  }

  #encode(message: Message, state: State | undefined, cacheMark: boolean): Buffer {
    const known = this.#messages.get(message);
    if (known && known.state === state && known.cacheMark === cacheMark) return known.bytes;
    const bytes = withLeadingCommas(this.protocol.items(message, state, cacheMark));
    this.#messages.set(message, { state, cacheMark, bytes });
    return bytes;
  }

  #toolsField(tools: ModelRequest["tools"]): Buffer {
    const portable = (tool: ModelRequest["tools"][number]) =>
      this.protocol.tool({ ...tool, parameters: portableSchema(tool.parameters) });
    const bytes =
      this.#tools.get(tools) ??
      Buffer.from(tools.length > 0 ? `,"tools":${serialise(tools.map(portable))}` : "");
    this.#tools.set(tools, bytes);
    return bytes;
  }
}

/** Wraps each run of blocks from one side in a message. Tool results belong to the user's side. */
function joinBlocks(messages: Encoded[]): Buffer[] {
  const parts: Buffer[] = [];
  let openSide = "";
  for (const { role, bytes } of messages) {
    if (bytes.length === 0) continue;
    const side = role === "assistant" ? role : "user";
    if (side === openSide) parts.push(bytes);
    else parts.push(Buffer.from(`${openSide && "]}"},{"role":"${side}","content":[`), bytes.subarray(1));
    openSide = side;
  }
  return openSide ? [...parts, LIST_END] : parts;
}

/** Serialises each item with a comma before it, so that lists can be joined as bytes. */
function withLeadingCommas(items: object[]): Buffer {
  return Buffer.from(items.map((item) => `,${serialise(item)}`).join(""));
}

/** Half a surrogate pair would have this request, and every later one, refused as bad JSON. */
function serialise(value: object): string {
  return JSON.stringify(value, (_, each) => (typeof each === "string" ? each.toWellFormed() : each));
}
