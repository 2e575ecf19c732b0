// A scripted service that does as little as it can, and checks each finished history.
import { createServer } from "node:http";
import { WIRES } from "./wires.js";
import { SCENARIOS } from "./work.js";

function isWhole(body, { api, steps, lookup }) {
  const results = WIRES[api].results(JSON.parse(body));
  return results.length === steps && results.every((text, index) => text === lookup({ entry: index + 1 }));
}

const answers = new Map(
  Object.values(SCENARIOS).map((each) => [each, Buffer.from(WIRES[each.api].delta.repeat(each.deltas))]),
);

const server = createServer(async (request, response) => {
  const body = Buffer.concat(await request.toArray());
  const scenario = SCENARIOS[request.url.split("/")[1]];
  const [wire, tokens] = [WIRES[scenario.api], body.length >> 2];
  const at = body.lastIndexOf(':"call_');
  const done = at < 0 ? 0 : Number.parseInt(body.toString("latin1", at + 7, at + 17), 10);
  const isLast = done >= scenario.steps;
  if (isLast && !isWhole(body, scenario)) return response.writeHead(400).end("The history is wrong.");
  response.writeHead(200, { "content-type": "text/event-stream" });
  if (!isLast) return response.end(wire.call(done + 1, tokens));
  for (const part of wire.answer(answers.get(scenario), tokens)) response.write(part);
  response.end();
});

server.listen(0, "127.0.0.1", () => process.send(server.address().port));
process.on("disconnect", () => process.exit());
