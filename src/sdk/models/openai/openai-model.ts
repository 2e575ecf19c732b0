import { stopped } from "../../core/errors.js";
import type { Model } from "../../core/model.js";
import { Client } from "../http/client.js";
import { type OpenAIModelOptions, resolveService } from "../http/service.js";
import { chat } from "./chat.js";
import { responses } from "./responses.js";

/** A model behind any OpenAI-compatible service, over the Responses or the Chat Completions API. */
export function openaiModel(options: OpenAIModelOptions): Model {
  const service = resolveService(options);
  const client = service.api === "chat" ? new Client(service, chat) : new Client(service, responses);
  return {
    name: service.model,
    contextWindow: service.contextWindow,
    respond: (request) =>
      client.respond(request).catch((error) => {
        throw request.signal.aborted ? stopped(request.signal) : error;
      }),
  };
}
