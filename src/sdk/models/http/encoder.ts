import { isObject } from "../../../util/json.js";
import type { Message } from "../../core/messages.js";
import type { ModelRequest } from "../../core/model.js";
import type { Protocol } from "./protocol.js";
import type { Service } from "./service.js";

const BODY_END = Buffer.from("]}");

/** Makes request bodies. Each message and each list of tools is serialised only once. */
export class RequestEncoder<State> {
  readonly #messages = new WeakMap<Message, Buffer>();
  readonly #tools = new WeakMap<ModelRequest["tools"], Buffer>();
  readonly #origin: string;

  constructor(
    private readonly service: Service,
    private readonly protocol: Protocol<State>,
  ) {
    this.#origin = `${service.api} ${service.url.origin}`;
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
    const parts = [
      Buffer.from(serialise(fields).slice(0, -1)),
      this.#toolsField(request.tools),
      Buffer.from(`,"${protocol.historyField}":[`),
    ];
    let isFirst = true;
    const add = (items: Buffer) => {
      if (items.length === 0) return;
      parts.push(isFirst ? items.subarray(1) : items);
      isFirst = false;
    };
    add(withLeadingCommas(protocol.leadingItems(request)));
    for (const message of request.messages) add(this.#message(message));
    parts.push(BODY_END);
    return Buffer.concat(parts);
  }

  /** Marks a response's state with where it came from, so that it goes back only there. */
  providerData(state: State | undefined): unknown {
    return state && { origin: this.#origin, state };
  }

  /** Leaves the state of these messages out of every later request. */
  dropState(messages: readonly Message[]): void {
    for (const message of messages) this.#encode(message, undefined);
  }

  #message(message: Message): Buffer {
    const known = this.#messages.get(message);
    if (known) return known;
    const data = message.role === "assistant" && message.providerData;
    return this.#encode(
      message,
      isObject(data) && data.origin === this.#origin ? (data.state as State) : undefined,
    );
  }

  #encode(message: Message, state: State | undefined): Buffer {
    const bytes = withLeadingCommas(this.protocol.items(message, state, this.service.model));
    this.#messages.set(message, bytes);
    return bytes;
  }

  #toolsField(tools: ModelRequest["tools"]): Buffer {
    const bytes =
      this.#tools.get(tools) ??
      Buffer.from(tools.length > 0 ? `,"tools":${serialise(tools.map(this.protocol.tool))}` : "");
    this.#tools.set(tools, bytes);
    return bytes;
  }
}

/** Serialises each item with a comma before it, so that lists can be joined as bytes. */
function withLeadingCommas(items: object[]): Buffer {
  return Buffer.from(items.map((item) => `,${serialise(item)}`).join(""));
}

/** Half a surrogate pair would have this request, and every later one, refused as bad JSON. */
function serialise(value: object): string {
  return JSON.stringify(value, (_, each) => (typeof each === "string" ? each.toWellFormed() : each));
}
