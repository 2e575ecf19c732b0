import OpenAI from "openai";
import { handLoop } from "../hand-loop.js";

export function connect(baseURL) {
  const client = new OpenAI({ baseURL, apiKey: "unused" });
  async function send(body, onChunk) {
    for await (const chunk of await client.chat.completions.create(body)) onChunk(chunk);
  }
  return (onText) => handLoop(send, onText);
}
