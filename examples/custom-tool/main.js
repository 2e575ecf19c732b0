import { createSession } from "mino-sdk";
import { print } from "../terminal.js";
import { daysBetween } from "./days-between.js";

const [question = "How many days are there from 1 February 2024 to 1 March 2025?"] = process.argv.slice(2);

const session = await createSession({ tools: [daysBetween], allowedTools: [daysBetween.name] });
const { text } = await session.run(question);
print(text);
await session.close();
