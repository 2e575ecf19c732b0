import { readdirSync } from "node:fs";
import { createSession, listSessions, spawn, tool } from "mino-sdk";
import { scriptedModel } from "mino-sdk/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { simpleTool, start } from "../support/session.js";

const ping = simpleTool("ping", () => "pong");

test.each([
  [{ model: undefined }, "MINO_MODEL"],
  [{ model: { name: "x" } }, "model.respond"],
  [{ cwd: "/no/such/folder" }, 'cwd: "/no/such/folder" is not a folder'],
  [{ mode: "yolo" }, "mode: "],
  [{ aprove: () => true }, '"aprove"'],
  [{ approve: true }, "approve[0]: Expected a function"],
  [{ limits: { requests: 0 } }, "limits.requests"],
  [{ limits: { concurrentSubagents: 1.5 } }, "limits.concurrentSubagents"],
  [{ limits: { request: 1 } }, '"request"'],
  [{ sandbox: "on" }, "sandbox.use"],
  [{ tools: [ping, ping] }, "tools: Two have the same name"],
  [{ tools: [{ ...ping, name: "bash" }] }, '"bash" is a built-in'],
  [{ tools: [{ ...ping, name: "my tool" }] }, "tools[0].name"],
  [{ tools: [{ ...ping, input: z.string() }] }, "tools[0].input: Use z.object"],
  [{ tools: [{ ...ping, input: { type: "object" } }] }, "tools[0].input: Expected a zod 4 schema"],
  [{ agents: [{ name: "Bad Name", description: "x" }] }, "agents[0].name"],
  [{ resume: "a", fork: "b" }, "resume or fork"],
])("wrong options are refused by name, before anything is written (%#)", async (options, words) => {
  await expect(createSession({ model: scriptedModel([]), ...options })).rejects.toMatchObject({
    code: "invalid_options",
    message: expect.stringContaining(words),
  });
  expect(readdirSync(process.env.MINO_HOME)).toEqual([]);
});

test("an option passed as undefined is absent", async () => {
  const { session } = await start(["Done."], {
    mode: undefined,
    sandbox: undefined,
    limits: { requests: undefined },
  });

  expect(session.mode).toBe("manual");
  expect((await session.run("Go.", { signal: undefined })).text).toBe("Done.");
});

test("a model may be a class instance", async () => {
  class Canned {
    name = "canned";
    contextWindow = 128_000;
    #text = "Private.";
    async respond() {
      return { text: this.#text, calls: [] };
    }
  }
  const { session } = await start([], { model: new Canned() });

  expect((await session.run("Go.")).text).toBe("Private.");
});

test("wrong input to a session is refused, and leaves it as it was", async () => {
  const { session } = await start([]);
  const picture = (image) => session.run({ text: "Look.", images: [image] });

  for (const attempt of [
    session.run(" "),
    session.run(undefined),
    picture({ mediaType: "image/png", base64: "data:image/png;base64,AAAA" }),
    picture({ mediaType: "text/html", base64: "AAAA" }),
    session.spawn("One task."),
    session.spawn([""]),
  ]) {
    await expect(attempt).rejects.toMatchObject({ code: "invalid_input" });
  }
  await expect(session.run("x".repeat(1_000_000))).rejects.toMatchObject({ code: "context_overflow" });
  expect(() => Object.assign(session, { mode: "yolo" })).toThrow(/session\.mode/);
  expect(() => tool({ ...ping, input: z.object({ when: z.date() }) })).toThrow(/input: Date/);
  expect(session.messages).toEqual([]);
});

test("a spawn with a wrong task leaves no session behind", async () => {
  await expect(spawn([""], { model: scriptedModel([]) })).rejects.toMatchObject({ code: "invalid_input" });
  expect(await listSessions()).toEqual([]);
});

test("persist: false writes nothing under the home", async () => {
  const { session, model } = await start(() => "Done.", { persist: false, memory: true });
  await session.run("Go.");
  await session.spawn(["Task."]);
  await session.clear();

  expect(model.requests[0].tools.map(({ name }) => name)).not.toContain("memory_save");
  expect(readdirSync(process.env.MINO_HOME)).toEqual([]);
});

test("options that are no object are refused", async () => {
  await expect(spawn(["Go."], null)).rejects.toMatchObject({ code: "invalid_options" });
});

test("a script that is no list, or a misshapen step, is refused by name", async () => {
  const { session } = await start([{ tool: "ping", input: {} }]);

  expect(() => scriptedModel("Done." as never)).toThrow("Pass a list of steps, or a function");
  await expect(session.run("Go.")).rejects.toThrow(/step 1 of scriptedModel.*"tool"/);
});

test("a picture alone is a prompt with a title, and goes by its content's type", async () => {
  const { session, model } = await start(["A cat."]);
  const base64 = Buffer.from("GIF89a").toString("base64");

  await session.run({ text: "", images: [{ mediaType: "image/png", base64 }] });

  expect(model.requests[0].messages[0].images).toEqual([{ mediaType: "image/gif", base64 }]);
  expect(await listSessions()).toMatchObject([{ title: "[image]" }]);
});
