import type { Readable } from "node:stream";
import { createParser } from "eventsource-parser";
import { linkedController } from "../../../util/abort.js";
import { isObject, parseJson } from "../../../util/json.js";
import { BadProxyUrl } from "../../../util/proxy.js";
import { AttemptError, networkFailure, replyFailure, streamFailure } from "./failure.js";
import type { ResponseReader } from "./protocol.js";
import { MAX_BYTES, SizeLimit, tooLarge } from "./size-limit.js";
import type { HttpRequest, HttpResponse, Transport } from "./transport.js";

/** A stream wraps each token in an event, so it may be far larger than the answer that it carries. */
const MAX_MIB = 256;
/** A body may stay open this long after its last event. If it ends in time, its connection is reused. */
const LINGER_MS = 50;

/** Parses a response's body. Both methods return whether its last event has been read. */
interface BodyParser {
  feed(text: string): boolean;
  end(): boolean;
}

/** Sends one request and passes its reply to `reader`. Says whether the reply had a last event. */
export async function sendAndRead(
  transport: Transport,
  post: HttpRequest,
  reader: ResponseReader<unknown>,
  { idleTimeoutMs, onStart }: { idleTimeoutMs: number; onStart(): void },
): Promise<boolean> {
  using stop = linkedController(post.signal);
  const silence = () => stop.abort(new AttemptError("silence", `nothing came for ${idleTimeoutMs / 1000} s`));
  const idle = setTimeout(silence, idleTimeoutMs);
  let linger: NodeJS.Timeout | undefined;
  try {
    const reply = await transport({ ...post, signal: stop.signal });
    const isStream = reply.status === 200 && /event-stream/i.test(`${reply.headers["content-type"]}`);
    const parser = isStream ? eventStreamParser(reader, onStart) : wholeBodyParser(reader, reply);
    let size = 0;
    await readText(reply.body, (text) => {
      idle.refresh();
      const closed = parser.feed(size === 0 ? text.replace(/^\uFEFF/, "") : text);
      size += text.length;
      if (size > MAX_MIB * 2 ** 20) throw new AttemptError("endless", `the reply is over ${MAX_MIB} MiB`);
      if (closed) linger ??= setTimeout(() => stop.abort(), LINGER_MS);
    });
    return parser.end();
  } catch (error) {
    if (linger) return true;
    const cause = stop.signal.reason ?? error;
    if (cause instanceof BadProxyUrl) throw new AttemptError("proxy", cause.message);
    throw cause instanceof AttemptError ? cause : networkFailure(cause);
  } finally {
    clearTimeout(idle);
    clearTimeout(linger);
  }
}

/** Passes on each piece of a body. A throw of `onText` ends it. This is lighter than a stream's own iterator. */
function readText(body: Readable, onText: (text: string) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    if (body.destroyed) throw body.errored;
    body.setEncoding("utf8").on("end", resolve).on("error", reject);
    body.on("data", (text: string) => {
      try {
        if (!body.destroyed) onText(text);
      } catch (error) {
        reject(error);
        body.destroy();
      }
    });
  });
}

function eventStreamParser(reader: ResponseReader<unknown>, onStart: () => void): BodyParser {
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
  const feed = (text: string) => {
    parser.feed(text);
    return closed;
  };
  // The last event may lack its blank line.
  return { feed, end: () => feed("\n\n") };
}

function wholeBodyParser(reader: ResponseReader<unknown>, reply: HttpResponse): BodyParser {
  const size = new SizeLimit(`the body of an HTTP ${reply.status} reply`);
  let whole = "";
  return {
    feed(text) {
      size.add(text);
      whole += text;
      return false;
    },
    end() {
      const body = reply.status === 200 && parseJson(whole);
      if (isObject(body) && !body.error && reader.readBody(body)) return true;
      throw replyFailure(reply.status, reply.headers, whole);
    },
  };
}
