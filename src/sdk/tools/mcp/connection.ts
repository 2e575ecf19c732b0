import {
  type CallToolResult,
  Client,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  type Tool,
} from "@modelcontextprotocol/client";
import { abortable, linkedController } from "../../../util/abort.js";
import { messageOf } from "../../../util/errors.js";
import { truncateMiddle } from "../../../util/text.js";
import { ToolFailure } from "../../core/errors.js";
import type { SandboxSettings } from "../../sandbox/options.js";
import type { Workspace } from "../../workspace/workspace.js";
import type { McpServer } from "./config.js";
import { HttpTransport } from "./http.js";
import { hideCredentials, hideSettings } from "./secrets.js";
import { StdioTransport } from "./stdio.js";

const CONNECT_SECONDS = 30;
const SILENCE_SECONDS = 300;
const MAX_PAGES = 100;
const MAX_ERROR_BYTES = 2000;

/** Talks to one server. No text that leaves here holds the server's credentials. */
export class Connection {
  readonly #client = new Client({ name: "mino", version: "1" });
  readonly #transport: HttpTransport | StdioTransport;

  constructor(
    readonly name: string,
    private readonly server: McpServer,
    workspace: Workspace,
    sandbox: SandboxSettings,
  ) {
    this.#transport =
      "url" in server ? new HttpTransport(server) : new StdioTransport(server, workspace, sandbox);
  }

  /** Connects, and resolves to the server's tools. */
  async open(): Promise<Tool[]> {
    const limit = new AbortController();
    const timer = setTimeout(
      () => limit.abort(`No answer within ${CONNECT_SECONDS} s.`),
      CONNECT_SECONDS * 1000,
    );
    try {
      await abortable(this.#client.connect(this.#transport), limit.signal);
      return await abortable(this.#listTools(), limit.signal);
    } catch (error) {
      const reason = this.#describeError(error);
      await this.close();
      throw new Error(reason);
    } finally {
      clearTimeout(timer);
    }
  }

  async call(name: string, input: Record<string, unknown>, signal: AbortSignal): Promise<string> {
    // The library never takes its listener off a signal, and would cancel a finished call later.
    using call = linkedController(signal);
    const options = {
      signal: call.signal,
      timeout: SILENCE_SECONDS * 1000,
      resetTimeoutOnProgress: true,
      onprogress() {},
    };
    const result = await this.#client
      .request({ method: "tools/call", params: { name, arguments: input } }, options)
      .catch((error) => {
        signal.throwIfAborted();
        const timedOut = error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;
        const message = `MCP server ${JSON.stringify(this.name)}: ${this.#describeError(error)}`;
        throw new ToolFailure(timedOut ? "timed_out" : "failed", message);
      });
    const text = hideCredentials(textOf(result), this.server);
    if (result.isError) throw new ToolFailure("failed", text);
    return text;
  }

  close(): Promise<void> {
    return this.#transport.close();
  }

  async #listTools(): Promise<Tool[]> {
    if (!this.#client.getServerCapabilities()?.tools) return [];
    const pages: Tool[][] = [];
    let cursor: string | undefined;
    do {
      if (pages.length === MAX_PAGES) throw new Error(`Its tool list has more than ${MAX_PAGES} pages.`);
      // This avoids listTools(), which compiles every output schema and prints warnings about them.
      const page = await this.#client.request({ method: "tools/list", params: { cursor } });
      pages.push(page.tools);
      cursor = page.nextCursor;
    } while (cursor);
    return pages.flat().filter((tool) => tool.execution?.taskSupport !== "required");
  }

  #describeError(error: unknown): string {
    const exitReport = this.#transport instanceof StdioTransport && this.#transport.exitReport;
    const status = error instanceof SdkHttpError ? `Status ${error.status}. ` : "";
    const cause = error instanceof Error && error.cause ? ` (${messageOf(error.cause)})` : "";
    const text = exitReport || status + messageOf(error) + cause;
    return truncateMiddle(hideSettings(text, this.server), MAX_ERROR_BYTES);
  }
}

function textOf({ content, structuredContent }: CallToolResult): string {
  if (content.length === 0 && structuredContent) return JSON.stringify(structuredContent);
  const parts = content.map((part) => {
    if (part.type === "text") return part.text;
    if (part.type === "resource_link") return `[resource ${part.uri}]`;
    if (part.type !== "resource") return `[${part.mimeType} ${part.type}, not shown]`;
    return "text" in part.resource ? part.resource.text : `[binary resource ${part.resource.uri}, not shown]`;
  });
  return parts.join("\n");
}
