import { once } from "node:events";
import { handLoop } from "../hand-loop.js";

// An import would also load Node's fetch.
const { request } = process.getBuiltinModule("node:http");

export function connect(baseURL) {
  async function send(body, onChunk) {
    const post = request(`${baseURL}/chat/completions`, { method: "POST" }).end(JSON.stringify(body));
    const [response] = await once(post, "response");
    let rest = "";
    for await (const text of response.setEncoding("utf8")) {
      const events = (rest + text).split("\n\n");
      rest = events.pop();
      for (const event of events) if (event !== "data: [DONE]") onChunk(JSON.parse(event.slice(6)));
    }
  }
  return (onText) => handLoop(send, onText);
}
