// A support desk as a web page. Its sessions live in PostgreSQL, so any process can serve any request,
// and a refund can wait days for its approval. It has no login, so it listens only on loopback.
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { pipeUIMessageStreamToResponse } from "ai";
import { build } from "esbuild";
import { createSession, tool } from "mino-sdk";
import { toUIMessageStream } from "mino-sdk/ai-sdk";
import { postgresStore } from "mino-sdk/postgres";
import pg from "pg";
import { z } from "zod";
import { historyOf } from "./history.js";

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
pool.on("error", console.error);
await pool.query("CREATE TABLE IF NOT EXISTS refunds (order_id text, cents integer)");

const refund = tool({
  name: "refund",
  description: "Refund an order, in whole or in part.",
  input: z.object({ order: z.string(), cents: z.int().positive() }),
  async execute({ order, cents }) {
    await pool.query("INSERT INTO refunds VALUES ($1, $2)", [order, cents]);
    return `Refunded ${cents} cents of order ${order}.`;
  },
});

/** @type {import("mino-sdk").SessionOptions} */
const desk = {
  instructions: "You work at a shop's support desk. Be brief and kind.",
  store: postgresStore(pool),
  project: false,
  tools: [refund],
  allowedTools: ["refund"],
  approve: () => ({ defer: true }),
};

const approval = z.object({ id: z.string(), approved: z.boolean().optional() });
const part = z.object({ text: z.string().optional(), approval: approval.optional() });

/** What is read of the body that `useChat` posts. */
const chatRequest = z.object({
  id: z.string(),
  trigger: z.string(),
  messageId: z.string().optional(),
  messages: z.array(z.object({ role: z.string(), parts: z.array(part) })),
});

/**
 * The log is the truth, so only the page's last message is taken: it is a prompt, or it holds answers.
 * @param {z.output<typeof chatRequest>} chat
 * @param {AbortSignal} signal
 */
async function* answer({ id, trigger, messageId, messages }, signal) {
  const session = await createSession({ ...desk, id });
  try {
    // A crash may have cut off a refund. The page and the model are told so, and another needs a new approval.
    await session.acknowledge();
    const { role, parts = [] } = messages.at(-1) ?? {};
    if (role === "user") {
      const earlier = messages
        .filter((message) => message.role === "user")
        .map((message) => message.parts.map(({ text }) => text).join(""));
      const text = earlier.pop() ?? "";
      // The page may have a message that was refused, or lack another tab's, so the place is found by text.
      const saved = session.prompts.map((prompt) => prompt.text);
      const next = earlier.reduce((from, each) => saved.indexOf(each, from) + 1 || from, 0);
      const replaced = trigger === "regenerate-message" ? saved.indexOf(text, next) : messageId ? next : -1;
      if (replaced in saved) await session.rewind(replaced);
      yield* session.stream(text, { signal });
    } else {
      const approvals = parts.map((part) => part.approval);
      const answers = session.pending.map(({ id }) => [
        id,
        approvals.find((each) => each?.id === id)?.approved,
      ]);
      yield* session.continueStream({ answers: Object.fromEntries(answers), signal });
    }
  } finally {
    await session.close();
  }
}

/** A real service bundles its page once, when it is built. */
async function pageScript() {
  const entryPoints = [fileURLToPath(new URL("page.jsx", import.meta.url))];
  const { outputFiles } = await build({
    entryPoints,
    bundle: true,
    jsx: "automatic",
    format: "esm",
    write: false,
  });
  return outputFiles[0]?.text ?? "";
}

/**
 * @param {import("node:http").IncomingMessage} request
 * @param {import("node:http").ServerResponse} response
 */
async function serve(request, response) {
  const { pathname, searchParams } = new URL(request.url ?? "", "http://localhost");
  /** @type {(type: string, body: string | Buffer) => unknown} */
  const send = (type, body) => response.setHeader("content-type", `${type}; charset=utf-8`).end(body);
  if (pathname === "/") return send("text/html", await readFile(new URL("index.html", import.meta.url)));
  if (pathname === "/page.js") return send("text/javascript", await pageScript());
  if (pathname === "/api/history")
    return send(
      "application/json",
      JSON.stringify(await historyOf({ ...desk, id: searchParams.get("id") ?? "" })),
    );
  if (pathname !== "/api/chat") return response.writeHead(404).end();

  // A form on another site cannot send this type.
  if (request.headers["content-type"] !== "application/json") return response.writeHead(415).end();
  const chat = await json(request).then(chatRequest.parse).catch(console.error);
  if (!chat) return response.writeHead(400).end("Expected the body that useChat sends.");
  const left = new AbortController();
  response.on("close", () => left.abort());
  return pipeUIMessageStreamToResponse({ response, stream: toUIMessageStream(answer(chat, left.signal)) });
}

const server = createServer((request, response) =>
  serve(request, response).catch((error) => {
    console.error(error);
    if (!response.headersSent) response.writeHead(500);
    response.end();
  }),
);

server.listen(Number(process.env.PORT ?? 8080), "127.0.0.1", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  console.log(`http://127.0.0.1:${port}/`);
});
