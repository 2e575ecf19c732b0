import { readSession, withImages } from "mino-sdk";
import { expect, test } from "vitest";
import { project } from "../support/project.js";
import { call, recordsOf, resultsOf, simpleTool, start } from "../support/session.js";

const bytesOf = (signature, size = 100) => Buffer.alloc(size).fill(signature, 0, signature.length, "latin1");
const PNG = { mediaType: "image/png", base64: bytesOf("\x89PNG").toString("base64") };
const camera = (images, text = "A chart.") => [simpleTool("camera", () => withImages(text, images), true)];

async function resultOf(step, options) {
  const { session, model } = await start([step, "Done."], options);
  await session.run("Go.");
  return model.requests.at(-1).messages.at(-1);
}

test("a tool's images reach the model, the log and a resumed session", async () => {
  const { session, model, eventsOf } = await start([call("camera"), "Done."], { tools: camera([PNG]) });
  await session.run("Go.");
  await session.close();

  const result = { role: "tool", status: "completed", text: "A chart.", images: [PNG] };
  expect(model.requests[1].messages.at(-1)).toMatchObject(result);
  expect(eventsOf("tool_result")[0].output).toBe("A chart.");
  expect((await start([], { resume: session.id })).session.messages).toEqual(session.messages);
  expect((await readSession(session.id)).messages[2]).toMatchObject(result);
});

test("a result without images is logged as it always was", async () => {
  const { session } = await start([call("camera"), "Done."], { tools: camera([]) });
  await session.run("Go.");
  const record = recordsOf(session.id).find(({ kind }) => kind === "tool_result");
  expect(Object.keys(record)).toEqual(["v", "seq", "kind", "callId", "status", "text"]);
  expect(resultsOf(session)[0]).not.toHaveProperty("images");
});

test("a wrong label is corrected, and an image that no service takes is named and left out", async () => {
  const svg = { mediaType: "image/svg+xml", base64: btoa("<svg/>") };
  const huge = { ...PNG, base64: bytesOf("\x89PNG", 3_750_001).toString("base64") };
  const tools = camera([svg, huge, ...Array(9).fill({ ...PNG, mediaType: "image/jpeg" })]);

  const { text, images } = await resultOf(call("camera"), { tools });

  expect(images).toEqual(Array(8).fill(PNG));
  expect(text).toMatch(/^A chart\.\n.*1 .*not a PNG.*\n.*2 .*3\.75 MB.*\n.*11 .*limit of 8/);
});

test("a data URL in place of base64 fails the call, and says why", async () => {
  const tools = camera([{ ...PNG, base64: `data:image/png;base64,${PNG.base64}` }]);
  const failure = { status: "failed", text: expect.stringContaining("no data: prefix") };
  expect(await resultOf(call("camera"), { tools })).toMatchObject(failure);
});

test.each([
  ["image/png", "\x89PNG"],
  ["image/jpeg", "\xff\xd8\xff"],
  ["image/gif", "GIF89a"],
  ["image/webp", "RIFF1234WEBP"],
])("read_file shows %s, whatever the file is called", async (mediaType, signature) => {
  const cwd = project({ "a.txt": bytesOf(signature) });
  expect(await resultOf(call("read_file", { path: "a.txt" }), { cwd })).toMatchObject({
    text: `[${mediaType}, 100 bytes]`,
    images: [{ mediaType, base64: bytesOf(signature).toString("base64") }],
  });
});

test.each([
  ["a.png", bytesOf("\x89PNG", 3_750_001), "failed", "3.75 MB"],
  ["a.js", "GIF89a = run();", "completed", "1\tGIF89a = run();"],
  [".env", bytesOf("\x89PNG"), "denied", "Blocked"],
])("read_file shows no image for %s", async (path, content, status, words) => {
  const result = await resultOf(call("read_file", { path }), { cwd: project({ [path]: content }) });
  expect(result).toMatchObject({ status, text: expect.stringContaining(words) });
  expect(result).not.toHaveProperty("images");
});

test("when the service refuses a tool's images, the turn goes on without them", async () => {
  const textOnly = ({ messages }) => {
    if (messages.some(({ images }) => images)) throw new Error("image input is not supported");
    return messages.length === 1 ? call("camera") : "Done.";
  };
  const { session, eventsOf } = await start(textOnly, { tools: camera([PNG]) });

  expect((await session.run("Go.")).text).toBe("Done.");
  expect(resultsOf(session)[0].text).toMatch(/^A chart\.\s+.*were removed/);
  expect(eventsOf("notice")).toHaveLength(1);
});

test("images count towards the context: old ones go first, and stay gone on resume", async () => {
  const options = { tools: camera(Array(4).fill(PNG)), contextWindow: 20_000 };
  const { session, model } = await start([...Array(4).fill(call("camera")), "Done."], options);
  await session.run("Go.");
  await session.close();

  const sent = model.requests.at(-1).messages.filter(({ role }) => role === "tool");
  expect([sent[0].images, sent[3].images?.length]).toEqual([undefined, 4]);
  expect((await start([], { resume: session.id })).session.messages).toEqual(session.messages);
});

test("new images that cannot fit are removed, and the text stays", async () => {
  const result = await resultOf(call("camera"), { tools: camera(Array(8).fill(PNG)), contextWindow: 8000 });
  expect(result.text).toMatch(/^A chart\.\s+.*do not fit/);
  expect(result).not.toHaveProperty("images");
});
