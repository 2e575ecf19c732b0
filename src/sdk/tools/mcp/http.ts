import {
  INTERNAL_ERROR,
  isJSONRPCRequest,
  isSpecType,
  type RequestId,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { abortable, linkedController } from "../../../util/abort.js";
import type { McpServer } from "./config.js";

const END_SESSION_MS = 1000;

/** Holds a connection open only while a call waits on it, so that an idle process can end. */
export class HttpTransport extends StreamableHTTPClientTransport {
  constructor({ url, headers }: Extract<McpServer, { url: string }>) {
    super(new URL(url), {
      requestInit: { headers },
      fetch: fetchThatEndsWithItsCall(),
      reconnectionOptions: {
        maxRetries: 0,
        initialReconnectionDelay: 0,
        maxReconnectionDelay: 0,
        reconnectionDelayGrowFactor: 1,
      },
    });
  }

  override async close(): Promise<void> {
    await abortable(this.terminateSession(), AbortSignal.timeout(END_SESSION_MS)).catch(() => {});
    await super.close();
  }
}

function fetchThatEndsWithItsCall() {
  const waiting = new Map<RequestId | undefined, AbortController>();

  async function request(url: string | URL, init: RequestInit, id: RequestId): Promise<Response> {
    const controller = linkedController(init.signal ?? undefined);
    waiting.set(id, controller);
    const forget = () => {
      waiting.delete(id);
      controller[Symbol.dispose]();
    };
    const response = await fetch(url, { ...init, signal: controller.signal }).catch((error) => {
      forget();
      throw error;
    });
    const isStream = response.ok && /^text\/event-stream/i.test(response.headers.get("content-type") ?? "");
    if (isStream && response.body) return new Response(endWithError(response.body, id, forget), response);
    forget();
    return response;
  }

  return async (url: string | URL, init: RequestInit = {}): Promise<Response> => {
    // A GET opens a stream for notifications, which Mino does not use. A 405 makes the library do without.
    if (init.method === "GET") return new Response(null, { status: 405 });
    const message: unknown = JSON.parse(String(init.body ?? null));
    if (isJSONRPCRequest(message)) return request(url, init, message.id);
    // A server never answers a cancelled call, and may leave its stream open.
    const cancelled = isSpecType.CancelledNotification(message) ? message.params.requestId : undefined;
    return fetch(url, init).finally(() => waiting.get(cancelled)?.abort());
  };
}

/** Ends a stream with an error for its call, which counts only if no answer came before it. */
async function* endWithError(body: AsyncIterable<Uint8Array>, id: RequestId, onEnd: () => void) {
  try {
    yield* body;
  } catch {
    // The error below stands for this one too.
  }
  onEnd();
  const error = { code: INTERNAL_ERROR, message: "The connection ended before the answer came." };
  yield Buffer.from(`\n\ndata: ${JSON.stringify({ jsonrpc: "2.0", id, error })}\n\n`);
}
