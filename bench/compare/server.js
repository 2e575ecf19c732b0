// A scripted Chat Completions service that does as little as it can, and checks each finished history.
import { createServer } from "node:http";
import { DELTA, LOOKUP, lookup, SCENARIOS } from "./work.js";

const event = (fields) =>
  `data: ${JSON.stringify({ id: "c", object: "chat.completion.chunk", created: 1, model: "m", ...fields })}\n\n`;
const delta = (delta, finish_reason = null) => event({ choices: [{ index: 0, delta, finish_reason }] });

function ending(reason, bytes) {
  const tokens = bytes >> 2;
  const usage = { prompt_tokens: tokens, completion_tokens: 1, total_tokens: tokens + 1 };
  return `${delta({}, reason)}${event({ choices: [], usage })}data: [DONE]\n\n`;
}

function callFor(entry) {
  const call = { name: LOOKUP.name, arguments: JSON.stringify({ entry }) };
  return delta({
    role: "assistant",
    tool_calls: [{ index: 0, id: `call_${entry}`, type: "function", function: call }],
  });
}

function isWhole(body, steps) {
  const results = JSON.parse(body).messages.filter(({ role }) => role === "tool");
  return (
    results.length === steps &&
    results.every(({ content }, index) => content === lookup({ entry: index + 1 }))
  );
}

const answers = new Map(
  Object.values(SCENARIOS).map(({ deltas }) => [
    deltas,
    Buffer.from(delta({ content: DELTA }).repeat(deltas)),
  ]),
);

const server = createServer(async (request, response) => {
  const body = Buffer.concat(await request.toArray());
  const { steps, deltas } = SCENARIOS[request.url.split("/")[1]];
  const at = body.lastIndexOf('"call_');
  const done = at < 0 ? 0 : Number.parseInt(body.toString("latin1", at + 6, at + 16), 10);
  if (done >= steps && !isWhole(body, steps)) return response.writeHead(400).end("The history is wrong.");
  response.writeHead(200, { "content-type": "text/event-stream" });
  if (done < steps) return response.end(callFor(done + 1) + ending("tool_calls", body.length));
  response.write(answers.get(deltas));
  response.end(ending("stop", body.length));
});

server.listen(0, "127.0.0.1", () => process.send(server.address().port));
process.on("disconnect", () => process.exit());
