import { openaiModel, readSession } from "mino-sdk";
import { expect, test } from "vitest";
import { modelServer } from "../support/model-server.js";
import { start } from "../support/session.js";

const picture = (text, base64 = "AAAA") => ({ text, images: [{ mediaType: "image/png", base64 }] });
const imagesIn = ({ body }) => JSON.stringify(body).match(/(?<=base64,)\w+/g) ?? [];
const failure = (status, message) => ({ status, body: { error: { message } } });

async function connect(script) {
  const { url, requests } = await modelServer(script);
  const model = openaiModel({ model: "scripted", baseURL: url, maxRetries: 0 });
  return { ...(await start([], { model })), model, sent: () => requests.map(imagesIn) };
}

test.each([
  failure(400, "content must be a string"),
  failure(413, "Request too large"),
  failure(500, "image input is not supported"),
])(
  "after $status $body.error.message, the next turn goes on without the image, even resumed",
  async (refusal) => {
    const { session, model, eventsOf, sent } = await connect([refusal, "Fine.", "Fine."]);

    await expect(session.run(picture(""))).rejects.toMatchObject({ code: "model_error" });
    await session.run("Never mind.");
    await session.close();
    await (await start([], { model, resume: session.id })).session.run("Go on.");

    expect(sent()).toEqual([["AAAA"], [], []]);
    expect(session.messages[0].text).toContain("images of this message were removed");
    expect(eventsOf("notice")).toHaveLength(1);
    expect((await readSession(session.id)).messages[0].images).toHaveLength(1);
  },
);

test("an image that was accepted stays until it is refused too, and an outage removes none", async () => {
  const [refusal, outage] = [failure(400, "No."), failure(503, "Busy.")];
  const { session, sent } = await connect(["Fine.", outage, refusal, refusal, "Fine."]);

  for (const prompt of [picture("One."), picture("Two.", "BBBB"), "Three.", "Four.", "Five."]) {
    await session.run(prompt).catch(() => {});
  }

  expect(sent()).toEqual([["AAAA"], ["AAAA", "BBBB"], ["AAAA", "BBBB"], ["AAAA"], []]);
});
