import OpenAI from "openai";
import { HAND_LOOPS } from "../hand-loop.js";

export function connect(baseURL, { api, lookup }) {
  const client = new OpenAI({ baseURL, apiKey: "unused" });
  const endpoint = api === "chat" ? client.chat.completions : client.responses;
  async function send(body, onEvent) {
    for await (const event of await endpoint.create(body)) onEvent(event);
  }
  return (onText) => HAND_LOOPS[api](send, lookup, onText);
}
