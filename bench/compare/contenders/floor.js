import { once } from "node:events";
import { HAND_LOOPS } from "../hand-loop.js";

// An import would also load Node's fetch.
const { request } = process.getBuiltinModule("node:http");

const PATHS = { chat: "chat/completions", responses: "responses", anthropic: "v1/messages" };

export function connect(baseURL, { api, lookup }) {
  async function send(body, onEvent) {
    const post = request(`${baseURL}/${PATHS[api]}`, { method: "POST" }).end(JSON.stringify(body));
    const [response] = await once(post, "response");
    let rest = "";
    for await (const text of response.setEncoding("utf8")) {
      const events = (rest + text).split("\n\n");
      rest = events.pop();
      for (const event of events)
        if (event !== "data: [DONE]") onEvent(JSON.parse(event.slice(event.indexOf("{"))));
    }
  }
  return (onText) => HAND_LOOPS[api](send, lookup, onText);
}
