import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/**
 * A scripted model, served on loopback so that the real command can talk to it. `script` gets the
 * asker's role (undefined for the parent), its first message and its tool results so far. It returns
 * a text, or `{ tool, input }`.
 */
export async function serveScript(script) {
  const server = createServer(async (request, response) => {
    const { messages } = await json(request);
    const texts = (role) => messages.filter((message) => message.role === role).map(({ content }) => content);
    const task = texts("user").join("\n");
    const step = script({ role: /^Subagent role "(.+?)"/m.exec(task)?.[1], task, results: texts("tool") });
    const call = {
      index: 0,
      id: `call_${messages.length}`,
      function: { name: step.tool, arguments: JSON.stringify(step.input) },
    };
    const choice = step.tool
      ? { delta: { tool_calls: [call] }, finish_reason: "tool_calls" }
      : { delta: { content: step }, finish_reason: "stop" };
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`data: ${JSON.stringify({ choices: [choice] })}\n\ndata: [DONE]\n\n`);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return {
    MINO_MODEL: "scripted",
    MINO_API: "chat",
    MINO_BASE_URL: `http://127.0.0.1:${server.address().port}/v1`,
  };
}
