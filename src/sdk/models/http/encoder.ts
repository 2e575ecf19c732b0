import type { Message } from "../../core/messages.js";
import type { ModelRequest } from "../../core/model.js";
import { withPrefixApart } from "../cache-marks.js";
import { ProviderData } from "../provider-data.js";
import { portableSchema } from "../tool-schema.js";
import { EncodedHistory } from "./history.js";
import type { Protocol } from "./protocol.js";
import { serialise, withLeadingCommas } from "./serialise.js";
import type { Service } from "./service.js";

const COMMA = ",".charCodeAt(0);
const LIST_END = Buffer.from("]}");

/** Makes request bodies. */
export class RequestEncoder<State> {
  readonly providerData: ProviderData<State>;
  /** A conversation is known by the last message of its latest request, and is forgotten with that. */
  readonly #histories = new WeakMap<Message, EncodedHistory<State>>();
  readonly #tools = new WeakMap<ModelRequest["tools"], string>();

  constructor(
    private readonly service: Service,
    private readonly protocol: Protocol<State>,
  ) {
    this.providerData = new ProviderData(`${service.api} ${service.baseURL.origin}`);
  }

  body(request: ModelRequest, stream: boolean): Buffer {
    const start = this.#start(request, stream);
    const leading = withLeadingCommas(this.protocol.leadingItems?.(request) ?? []);
    const body = Buffer.concat([Buffer.from(start + leading), this.#history(request), LIST_END]);
    // The list's first item has a comma before it too. A space takes its place.
    const first = Buffer.byteLength(start);
    if (body[first] === COMMA) body.write(" ", first);
    return body;
  }

  /** The body up to its list of messages. */
  #start(request: ModelRequest, stream: boolean): string {
    const { protocol, service } = this;
    const fields: Record<string, unknown> = Object.assign(
      { model: service.model },
      protocol.fields(request, stream),
      service.body,
      { stream },
    );
    // Services refuse these two in a request without tools, such as one for a summary.
    if (request.tools.length === 0) fields.tool_choice = fields.parallel_tool_calls = undefined;
    return `${serialise(fields).slice(0, -1)}${this.#toolsField(request.tools)},"${protocol.historyField}":[`;
  }

  #history(request: ModelRequest): Buffer {
    const { protocol } = this;
    const known = request.messages.findLast((message) => this.#histories.has(message));
    const history = (known && this.#histories.get(known)) ?? new EncodedHistory(protocol);
    const last = request.messages.at(-1);
    if (known) this.#histories.delete(known);
    if (last) this.#histories.set(last, history);
    const split = protocol.cacheMarks ? withPrefixApart(request) : request.messages;
    const messages = protocol.rearrange?.(split) ?? split;
    return history.encode(messages, this.providerData.statesOf(messages));
  }

  #toolsField(tools: ModelRequest["tools"]): string {
    const portable = (tool: ModelRequest["tools"][number]) =>
      this.protocol.tool({ ...tool, parameters: portableSchema(tool.parameters) });
    const field =
      this.#tools.get(tools) ?? (tools.length > 0 ? `,"tools":${serialise(tools.map(portable))}` : "");
    this.#tools.set(tools, field);
    return field;
  }
}
