import Anthropic from "@anthropic-ai/sdk";
import { HAND_LOOPS } from "../hand-loop.js";

export function connect(baseURL, { api, lookup }) {
  const endpoint = new Anthropic({ baseURL, apiKey: "unused" }).messages;
  async function send(body, onEvent) {
    for await (const event of await endpoint.create(body)) onEvent(event);
  }
  return (onText) => HAND_LOOPS[api](send, lookup, onText);
}
