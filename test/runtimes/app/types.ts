// Only compiled: each library's schema gives its type to a tool and to an output.
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import { createSession, jsonSchema, type Tool, tool } from "mino-sdk";
import { postgresStore } from "mino-sdk/postgres";
import { checkStore } from "mino-sdk/testing";
import pg from "pg";
import * as v from "valibot";
import { z } from "zod/v4";

const about = { name: "a", description: "A tool." };
const valibot = toStandardJsonSchema(v.object({ n: v.number() }));

const tools: Tool[] = [
  tool({ ...about, input: z.object({ n: z.number() }), execute: ({ n }) => n.toFixed() }),
  tool({ ...about, input: valibot, execute: ({ n }) => n.toFixed() }),
  tool({ ...about, input: type({ n: "number" }), execute: ({ n }) => n.toFixed() }),
  tool({ ...about, input: jsonSchema<{ n: number }>({ type: "object" }), execute: ({ n }) => n.toFixed() }),
  // @ts-expect-error The schema has no such member.
  tool({ ...about, input: valibot, execute: ({ missing }) => missing }),
];

tool({ ...about, input: z.object({ n: z.number() }), execute() {} }).input.shape.n.parse(1);

const wrap = <Input>(inner: Tool<Input>): Tool<Input> => tool({ ...inner, execute: inner.execute });
tools.push(...tools.map(wrap));

const session = await createSession({ tools });
(await session.run("Count.", { output: valibot })).output.n.toFixed();
(await session.run("Count.", { output: type("number[]") })).output.map((n) => n.toFixed());

await checkStore(postgresStore(new pg.Pool()));
