import { createSession, openaiModel } from "mino-sdk";

const model = openaiModel({
  model: "your-model",
  baseURL: "https://models.example.com/v1",
  apiKey: process.env.MODELS_KEY,
  contextWindow: 200_000,
  body: { temperature: 0.2 },
});
const session = await createSession({ model });
console.log((await session.run("What does this project do?")).text);
await session.close();
