import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { describe, expect, onTestFinished, test } from "vitest";
import { EXAMPLES } from "../examples/support.js";
import { modelEnv } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";
import { needs } from "../support/needs.js";
import { hasPostgres, postgresServer } from "../support/postgres.js";
import { project } from "../support/project.js";
import { call } from "../support/session.js";

/** Starts the example with a folder and a home of its own, as on another machine. */
async function startService(env) {
  const child = spawn(process.execPath, [join(EXAMPLES, "service/server.js")], {
    cwd: project(),
    env: { ...process.env, MINO_HOME: project(), PORT: "0", ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const url = new URL(String((await once(child.stdout, "data"))[0]));
  return {
    url,
    kill: () => child.kill("SIGKILL") && once(child, "exit"),
    startAgain: () => startService({ ...env, PORT: url.port }),
  };
}

async function openPage() {
  const browser = await chromium.launch({
    executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
    args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    timeout: 0,
  });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(0);
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  const button = (name) => page.getByRole("button", { name });
  return {
    page,
    errors,
    button,
    async say(text) {
      await page.getByLabel("Message").fill(text);
      await button("Send").click();
    },
    /** Waits until this text is shown and the turn is over, and returns all the paragraphs. */
    async settled(text) {
      await page.getByText(text).waitFor();
      await button("Regenerate").waitFor();
      return (await page.locator("article p").allTextContents()).filter(Boolean);
    },
  };
}

describe.runIf(hasPostgres && needs("chromium"))("the service example, in a browser", () => {
  const server = postgresServer();

  test("an approval survives a killed server and a reload, and pays once", async () => {
    const { url, pool } = await server.database();
    const model = await modelServer([
      { text: "I will <b>ask</b>.", ...call("refund", { order: "A7", cents: 900 }) },
      "It is refunded.",
      { text: "And B8.", ...call("refund", { order: "B8", cents: 100 }) },
      "As you wish.",
      "All right.",
    ]);
    const refunds = async () => (await pool.query("SELECT * FROM refunds")).rows;
    const paid = [{ order_id: "A7", cents: 900 }];
    const first = await startService({ ...modelEnv(model), DATABASE_URL: url });
    const { page, errors, button, say, settled } = await openPage();

    await page.goto(`${first.url}#../a chat's id`);
    await say("Order A7 came broken.");
    const asked = await settled("I will");
    expect([asked, await refunds()]).toEqual([["Order A7 came broken.", "I will <b>ask</b>."], []]);

    await first.kill();
    const second = await first.startAgain();
    await page.reload();
    expect(await settled("I will")).toEqual(asked);

    await second.kill();
    await button("Approve").click();
    await page.getByRole("alert").waitFor();
    await second.startAgain();
    await button("Try again").click();
    const done = await settled("It is refunded.");
    expect(done).toEqual([...asked, "Refunded 900 cents of order A7.", "It is refunded."]);
    expect(await refunds()).toEqual(paid);

    await say("B8 too.");
    await settled("And B8.");
    await say("No, keep B8.");
    expect(await settled("As you wish.")).toContain("Denied.");
    await button("Regenerate").click();
    await settled("All right.");
    await page.reload();
    const denial = expect.stringContaining("did not approve");
    expect(await settled("All right.")).toEqual([
      ...done,
      "B8 too.",
      "And B8.",
      denial,
      "No, keep B8.",
      "All right.",
    ]);
    expect([await refunds(), await button("Approve").count(), errors]).toEqual([paid, 0, []]);
  }, 300_000);

  test("a refused message, another tab and a crash during a refund neither end the chat nor cost a turn", async () => {
    const { url, pool } = await server.database();
    const refund = { text: "Asking.", ...call("refund", { order: "A7", cents: 900 }) };
    const model = await modelServer([
      "Poor.",
      "Better.",
      "Elsewhere.",
      "Mine.",
      "Again.",
      refund,
      "I will check.",
    ]);
    const first = await startService({ ...modelEnv(model), DATABASE_URL: url });
    const { page, errors, button, say, settled } = await openPage();
    await page.goto(`${first.url}#chat`);

    await say(" ");
    await page.getByText("invalid_input").waitFor();
    await say("One.");
    await settled("Poor.");
    await button("Regenerate").click();
    await settled("Better.");
    const messages = [{ id: "m", role: "user", parts: [{ type: "text", text: "Other tab." }] }];
    const data = { id: "chat", trigger: "submit-message", messages };
    await page.request.post(`${first.url}api/chat`, { data });
    await page.reload();
    await page.getByText("Elsewhere.").waitFor();
    const stale = { ...data, messages: [{ ...messages[0], parts: [{ type: "text", text: "Stale." }] }] };
    await page.request.post(`${first.url}api/chat`, { data: stale });
    await page.request.post(`${first.url}api/chat`, { data: { ...stale, trigger: "regenerate-message" } });
    await page.reload();
    expect(await settled("Again.")).toEqual([
      "One.",
      "Better.",
      "Other tab.",
      "Elsewhere.",
      "Stale.",
      "Again.",
    ]);

    await say("Refund A7.");
    await settled("Asking.");
    const count = async (from) => (await pool.query(`SELECT FROM ${from}`)).rowCount;
    const blocker = await pool.connect();
    await blocker.query("BEGIN; LOCK refunds");
    await button("Approve").click();
    await expect.poll(() => count("pg_locks WHERE NOT granted")).toBe(1);
    await first.kill();
    await blocker.query("COMMIT").finally(() => blocker.release());
    await first.startAgain();
    await button("Try again").click();
    expect((await settled("I will check.")).at(-2)).toContain("may have taken effect");
    expect(errors).toEqual([]);
  }, 300_000);
});
