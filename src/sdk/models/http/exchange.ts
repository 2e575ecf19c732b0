// One request to a model service, and the reading of its reply, whether that is streamed or not.
import type { IncomingHttpHeaders } from "node:http";
import { addAbortSignal, PassThrough, pipeline, type Readable } from "node:stream";
import { createParser } from "eventsource-parser";
import { abortable, linkedController } from "../../../util/abort.js";
import { BadProxyUrl, sendRequest } from "../../../util/http.js";
import { isObject, parseJson } from "../../../util/json.js";
import { AttemptError, networkFailure, replyFailure, streamFailure } from "./failure.js";
import type { ResponseReader } from "./protocol.js";
import type { ResponseOutput } from "./response-output.js";
import { endpointOf, type Service } from "./service.js";
import { MAX_BYTES, SizeLimit, tooLarge } from "./size-limit.js";
import { watchdog } from "./watchdog.js";

/** A stream wraps each token in an event, so it may be far larger than the answer that it carries. */
const MAX_MIB = 256;
/** A body may stay open this long after its last event. If it ends in time, its connection is reused. */
const LINGER_MS = 50;

/** Without a body, it is a GET. */
type Request = { headers: Record<string, string>; body?: string; signal: AbortSignal };
type Reply = { status: number; headers: IncomingHttpHeaders; body: Readable };

/** Sends one request and passes its reply to `reader`. Says whether the reply had a last event. */
export async function sendAndRead(
  service: Service,
  { onStart = () => {}, ...request }: Request & { onStart?: () => void },
  reader: ResponseReader<unknown>,
  output: ResponseOutput,
): Promise<boolean> {
  using stop = linkedController(request.signal);
  using watch = watchdog(stop, service.idleTimeoutMs, output.size);
  let linger: NodeJS.Timeout | undefined;
  try {
    const reply = await send(service, endpointOf(service), { ...request, signal: stop.signal });
    const pieces = textOf(reply.body, watch.notePiece);
    const isStream = reply.status === 200 && /event-stream/i.test(`${reply.headers["content-type"]}`);
    if (!isStream) return await readWhole(reply, pieces, reader);
    const feed = eventParser(reader, onStart);
    for await (const text of pieces) if (feed(text)) linger ??= setTimeout(() => stop.abort(), LINGER_MS);
    // The last event may lack its blank line.
    return feed("\n\n");
  } catch (error) {
    if (linger) return true;
    const cause = stop.signal.reason ?? error;
    if (cause instanceof BadProxyUrl) throw new AttemptError("proxy", cause.message);
    throw cause instanceof AttemptError ? cause : networkFailure(cause);
  } finally {
    clearTimeout(linger);
  }
}

/** Returns undefined if the reply is not JSON. */
export async function getJson(service: Service, url: URL, request: Request): Promise<unknown> {
  const reply = await send(service, url, request);
  return parseJson(await joined(reply, textOf(reply.body)));
}

async function send({ fetch: usersFetch }: Service, url: URL, given: Request): Promise<Reply> {
  const request = { ...given, method: given.body ? "POST" : "GET" };
  if (!usersFetch) {
    const reply = await sendRequest(url, { ...request, repeatable: true });
    return { status: reply.statusCode ?? 0, headers: reply.headers, body: reply };
  }
  // A redirect could lead the key to another host, and the user's function may ignore the signal.
  const reply = await abortable(usersFetch(url.href, { ...request, redirect: "manual" }), request.signal);
  // A stream that reads the body itself could not be destroyed while it waits for a piece.
  const body = addAbortSignal(request.signal, new PassThrough());
  pipeline(reply.body ?? [], body, () => {});
  return { status: reply.status, headers: Object.fromEntries(reply.headers), body };
}

async function* textOf(body: AsyncIterable<Uint8Array>, onPiece = () => {}) {
  const decoder = new TextDecoder();
  let size = 0;
  for await (const bytes of body) {
    onPiece();
    yield decoder.decode(bytes, { stream: true });
    size += bytes.length;
    if (size > MAX_MIB * 2 ** 20) throw new AttemptError("endless", `the reply is over ${MAX_MIB} MiB`);
  }
}

/** Returns a function that takes the next piece of a stream, and says whether its last event has been read. */
function eventParser(reader: ResponseReader<unknown>, onStart: () => void) {
  let closed = false;
  const parser = createParser({
    maxBufferSize: MAX_BYTES,
    onEvent({ event, data }) {
      if (closed || !data) return;
      closed = data.startsWith("[DONE]");
      if (closed) return;
      const value = parseJson(data);
      const isError = event === "error" || Array.isArray(value) || (isObject(value) && value.error);
      if (isError) throw streamFailure(data);
      if (!isObject(value)) throw new AttemptError("connection", "the stream held an event that is not JSON");
      onStart();
      closed = reader.readEvent(value);
    },
    onError({ type, field, value = "" }) {
      if (type === "max-buffer-size-exceeded") throw tooLarge("an event");
      // Older llama.cpp puts errors in a field of its own.
      if (field === "error") throw streamFailure(value);
    },
  });
  return (text: string) => {
    parser.feed(text);
    return closed;
  };
}

async function joined(reply: Reply, pieces: AsyncIterable<string>): Promise<string> {
  const size = new SizeLimit(`the body of an HTTP ${reply.status} reply`);
  let whole = "";
  for await (const text of pieces) {
    size.add(text);
    whole += text;
  }
  return whole;
}

async function readWhole(reply: Reply, pieces: AsyncIterable<string>, reader: ResponseReader<unknown>) {
  const whole = await joined(reply, pieces);
  const body = reply.status === 200 && parseJson(whole);
  if (isObject(body) && !body.error && reader.readBody(body)) return true;
  throw replyFailure(reply.status, reply.headers, whole);
}
