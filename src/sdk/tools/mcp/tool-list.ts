import {
  type Client,
  isJSONRPCResultResponse,
  type JSONRPCMessage,
  SdkError,
  SdkErrorCode,
  specTypeSchemas,
  type Tool,
} from "@modelcontextprotocol/client";
import { isObject } from "../../../util/json.js";
import { ellipsize } from "../../../util/text.js";

export const MAX_PAGES = 100;

export async function listTools(client: Client, signal: AbortSignal): Promise<Tool[]> {
  if (!client.getServerCapabilities()?.tools) return [];
  const { tools } = await client.listTools(undefined, { signal, cacheMode: "bypass" }).catch((error) => {
    const isEndless = error instanceof SdkError && error.code === SdkErrorCode.ListPaginationExceeded;
    throw isEndless ? new Error(`Its tool list has more than ${MAX_PAGES} pages.`) : error;
  });
  return tools.filter((tool) => tool.execution?.taskSupport !== "required");
}

/** Mends a page of tools in place before the library reads it, since one bad tool would make it refuse all. */
export function dropInvalidTools(message: JSONRPCMessage, warn: (problem: string) => void): void {
  if (!isJSONRPCResultResponse(message) || !Array.isArray(message.result.tools)) return;
  const { result } = message;
  // Before 2026, which added `resultType`, some servers ended the list with an empty cursor.
  if (!result.resultType && !result.nextCursor) delete result.nextCursor;
  result.tools = message.result.tools.filter((tool: unknown) => {
    if (!isObject(tool)) return false;
    // The model reads a result as text, so neither a bad output schema nor a mismatch should fail a call.
    delete tool.outputSchema;
    const [issue] = specTypeSchemas.Tool["~standard"].validate(tool).issues ?? [];
    const name = JSON.stringify(ellipsize(String(tool.name), 80));
    if (issue) warn(`The tool ${name} is left out. ${issue.path?.join(".")}: ${issue.message}`);
    return !issue;
  });
}
