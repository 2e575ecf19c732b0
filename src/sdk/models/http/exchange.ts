import { createParser } from "eventsource-parser";
import { abortable, linkedController } from "../../../util/abort.js";
import { isObject, parseJson } from "../../../util/json.js";
import { Failure, networkFailure, replyFailure, streamFailure } from "./failure.js";
import type { Reader } from "./protocol.js";
import type { Post, Reply, Transport } from "./transport.js";

const MAX_MIB = 256;
/** How long a body may stay open after its last event. If it ends in time, its connection is reused. */
const LINGER_MS = 50;

/** Takes a reply's text. `feed` says whether the last event has come, `end` whether it ever did. */
interface Sink {
  feed(text: string): boolean;
  end(): boolean;
}

/** Sends one request and passes its reply to `reader`. Says whether the reply had a last event. */
export async function exchange(
  transport: Transport,
  post: Post,
  reader: Reader<unknown>,
  idleTimeoutMs: number,
): Promise<boolean> {
  using stop = linkedController(post.signal);
  const silence = () => stop.abort(new Failure("silence", `nothing came for ${idleTimeoutMs / 1000} s`));
  const idle = setTimeout(silence, idleTimeoutMs);
  let linger: NodeJS.Timeout | undefined;
  try {
    const reply = await abortable(transport({ ...post, signal: stop.signal }), stop.signal);
    const isStream = reply.status === 200 && /event-stream/i.test(`${reply.headers["content-type"]}`);
    const sink = isStream ? eventSink(reader) : bodySink(reader, reply);
    const decoder = new TextDecoder();
    let size = 0;
    for await (const bytes of reply.body) {
      idle.refresh();
      size += bytes.length;
      if (size > MAX_MIB * 2 ** 20) throw new Failure("endless", `the reply is over ${MAX_MIB} MiB`);
      const closed = sink.feed(decoder.decode(bytes, { stream: true }));
      if (closed) linger ??= setTimeout(() => stop.abort(), LINGER_MS);
    }
    return sink.end();
  } catch (error) {
    if (linger) return true;
    const cause = stop.signal.reason ?? error;
    throw cause instanceof Failure ? cause : networkFailure(cause);
  } finally {
    clearTimeout(idle);
    clearTimeout(linger);
  }
}

function eventSink(reader: Reader<unknown>): Sink {
  let closed = false;
  const parser = createParser({
    onEvent({ event, data }) {
      if (closed || !data) return;
      closed = data.startsWith("[DONE]");
      if (closed) return;
      const value = parseJson(data);
      const isError = event === "error" || Array.isArray(value) || (isObject(value) && value.error);
      if (isError) throw streamFailure(data);
      if (!isObject(value)) throw new Failure("connection", "the stream held an event that is not JSON");
      closed = reader.event(value);
    },
    // Older llama.cpp puts errors in a field of its own.
    onError({ field, value = "" }) {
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

function bodySink(reader: Reader<unknown>, reply: Reply): Sink {
  let whole = "";
  return {
    feed(text) {
      whole += text;
      return false;
    },
    end() {
      const body = reply.status === 200 && parseJson(whole);
      if (isObject(body) && !body.error && reader.whole(body)) return true;
      throw replyFailure(reply.status, reply.headers, whole);
    },
  };
}
