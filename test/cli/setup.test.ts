import { existsSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { modelServer } from "../support/model-server.js";
import { hasTmux, homeFile, inTerminal, save, textOf } from "./support.js";

const saved = () => JSON.parse(textOf(homeFile("config.json")));

async function answer(terminal, ...exchanges) {
  for (const [question, line] of exchanges) {
    await terminal.waitFor(question);
    terminal.enter(line);
  }
}

describe.runIf(hasTmux)("the first start", () => {
  const env = { MINO_BASE_URL: undefined };

  test("asks for the URL, the model and a hidden key, saves them privately, and never asks again", async () => {
    const server = await modelServer(["Hello."], { key: "hush" });
    const terminal = inTerminal([], { env });

    await answer(
      terminal,
      ["Service URL", "localhost"],
      [/Give the whole URL.*\]:$/s, server.url],
      [/Model:$/, "scripted"],
      ["API key", "hush"],
      [/You>$/, "Hi."],
    );

    expect(await terminal.prompt("Hello.")).not.toContain("hush");
    expect(saved()).toEqual({ base_url: server.url, model: "scripted", api_key: "hush" });
    expect(statSync(homeFile("config.json")).mode & 0o777).toBe(0o600);
    expect(await inTerminal([], { env }).prompt("type /help")).not.toContain("Welcome");
  });

  test("asks only for what is missing, keeps the rest, and saves no key of the environment", async () => {
    save("config.json", { max_requests: 9 });
    const terminal = inTerminal([], { env: { MINO_API_KEY: "hush" } });

    await answer(terminal, [/Model:$/, "scripted"]);
    await terminal.prompt("type /help");

    expect(saved()).toEqual({ max_requests: 9, model: "scripted" });
  });

  test("saves nothing after Ctrl+C", async () => {
    const terminal = inTerminal([], { env });

    await answer(terminal, ["Service URL", "http://127.0.0.1:9/v1"], [/Model:$/, "scripted"]);
    await terminal.waitFor("API key");
    terminal.press("C-c");

    expect(await terminal.waitFor("[exit 130]")).toContain("\nmino: Set-up was cancelled");
    expect(existsSync(homeFile("config.json"))).toBe(false);
  });
});
