import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { openaiModel, spawn } from "mino-sdk";
import { readBatch } from "mino-sdk/temporal";
import { progress } from "mino-sdk/temporal/workflows";
import { scriptedModel } from "mino-sdk/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { hasSandbox } from "../sandbox/support.js";
import { modelServer } from "../support/model-server.js";
import { commit, git, project, writeFiles } from "../support/project.js";
import { call, deferred, forever } from "../support/session.js";
import {
  checkouts,
  errorOf,
  hasTemporal,
  historyOf,
  memoryStore,
  remote,
  SLOWLY,
  temporalFleet,
  writing,
} from "./support.js";

const fleet = hasTemporal && temporalFleet();

const taskOf = ({ messages }) => messages[0].text;

function stubEnv(name, value) {
  vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

describe.runIf(fleet)("a task", () => {
  test("returns what spawn returns for an isolated task, and leaves no checkout", async () => {
    const origin = remote();
    const write = writing("b.txt", "two\n", { text: "Done." });
    const usage = { inputTokens: 7, outputTokens: 2 };
    const options = {
      model: scriptedModel((request) => ({ ...write(request), usage })),
      mode: "accept-edits",
    };
    const { run } = await fleet.worker(options);

    const batch = await run([{ ...origin, task: "Add b.txt" }]);

    const local = await spawn([{ task: "Add b.txt", isolated: true }], {
      ...options,
      cwd: origin.repository,
    });
    expect(batch).toEqual({ ...local, results: [{ ...local.results[0], sessionId: expect.any(String) }] });
    execFileSync("git", ["apply"], { cwd: origin.repository, input: batch.results[0].patch });
    expect(readFileSync(join(origin.repository, "b.txt"), "utf8")).toBe("two\n");
    expect(checkouts()).toEqual([]);
  });

  test("sees the files and roles of its commit, whatever came later and however ids are hashed", async () => {
    const role = "---\nname: reader\ndescription: Reads.\n---\nRead closely.\n";
    const files = { "a.txt": "then\n", ".agents/agents/reader.md": role };
    const old = remote(files);
    commit(old.repository, { "a.txt": "later\n" });
    const folder = project();
    git(folder, "init", "--quiet", "--object-format=sha256");
    const sha256 = { repository: pathToFileURL(folder).href, commit: commit(folder, files) };
    const model = scriptedModel(({ messages }) =>
      messages.length > 1
        ? messages.map(({ text }) => text).join("\n")
        : call("read_file", { path: "a.txt" }),
    );
    const { run } = await fleet.worker({ model, repositories: [old.repository, "file:///**"] });

    const { results } = await run(
      [old, sha256].map((origin) => ({ ...origin, task: "Read", agent: "reader" })),
    );

    const read = { agent: "reader", text: expect.stringMatching(/Read closely.*then/s), patch: "" };
    expect(results).toMatchObject([read, read]);
  });

  test.runIf(hasSandbox)("runs commands in the sandbox, where git works and no key is set", async () => {
    stubEnv("MINO_API_KEY", "made-up-key-of-the-worker");
    const command = 'echo "$(git log --format=%s) [$MINO_API_KEY]" > made.txt';
    const model = scriptedModel([call("bash", { command }), "Done."]);
    const { run } = await fleet.worker({ model, mode: "accept-edits" });

    const { results } = await run([{ ...remote(), task: "Build" }]);

    expect(results[0].patch).toContain("+Start []\n");
  });

  test("answers in the shape of a JSON Schema, or is told why not", async () => {
    const model = scriptedModel([
      call("submit_result", { count: "three" }),
      call("submit_result", { count: 3 }),
    ]);
    const { run } = await fleet.worker({ model });
    const output = z.toJSONSchema(z.object({ count: z.int().describe("How many") }));

    const { results } = await run([{ ...remote(), task: "Count" }], { output });

    expect(results).toMatchObject([{ status: "completed", output: { count: 3 } }]);
    expect(model.requests[0].tools.at(-1).parameters.properties.count.description).toBe("How many");
    expect(model.requests[1].messages.at(-1).status).toBe("invalid_arguments");
  });

  test("keeps its patch when it fails", async () => {
    const write = writing("b.txt", "two\n", call("list_files"));
    const limits = { subagentRequests: 2 };
    const { run } = await fleet.worker({ model: scriptedModel(write), mode: "accept-edits", limits });

    const { status, results } = await run([{ ...remote(), task: "Add b.txt" }]);

    expect(status).toBe("failed");
    expect(results).toMatchObject([
      { error: { code: "limit_reached" }, patch: expect.stringContaining("+two") },
    ]);
  });

  test("starts an unconfined MCP server in the worker's folder, never in the checkout", async () => {
    const seen = join(project(), "cwd.txt");
    const mcpServers = { probe: { command: "sh", args: ["-c", 'pwd -P > "$0"', seen] } };
    const { run } = await fleet.worker({ model: scriptedModel(["Done."]), mcpServers });

    await run([{ ...remote(), task: "Go" }], { attempts: 1 });

    expect(readFileSync(seen, "utf8")).toBe(`${process.cwd()}\n`);
  });

  test.each([[undefined], [["/elsewhere/*"]]])(
    "cannot name a folder that is not among %j",
    async (repositories) => {
      const model = scriptedModel([]);
      const { run } = await fleet.worker({ model, repositories });
      const origin = remote();
      const addresses = [origin.repository, pathToFileURL(origin.repository).href];

      const { results } = await run(addresses.map((repository) => ({ ...origin, repository, task: "Read" })));

      const refused = { sessionId: null, error: errorOf("invalid_input", "the option repositories") };
      expect(results).toMatchObject([refused, refused]);
    },
  );
});

describe.runIf(fleet)("retries", () => {
  test("a bad key and an unknown role fail at once, and the key stays out of the history", async () => {
    const service = await modelServer([], { key: "right" });
    const model = openaiModel({ model: "scripted", baseURL: service.url, apiKey: "made-up-wrong-key" });
    const { start } = await fleet.worker({ model });
    const origin = remote();

    const handle = await start([
      { ...origin, task: "Go" },
      { ...origin, task: "Go", agent: "nobody" },
    ]);

    expect((await readBatch(handle)).results).toMatchObject([
      { status: "failed", error: errorOf("model_auth", "Incorrect API key") },
      { status: "failed", agent: "nobody", error: errorOf("invalid_input", '"nobody"') },
    ]);
    expect(service.refusals).toEqual([expect.stringContaining("made-up-wrong-key")]);
    const history = await historyOf(handle);
    expect(history.attempts).toEqual([1, 1]);
    expect(history.text).not.toContain("made-up-wrong-key");
    expect(checkouts()).toEqual([]);
  });

  test("a failure of the model or of git is tried again in a fresh checkout, up to attempts", async () => {
    const write = (path) => call("write_file", { path, content: "x\n", mode: "create" });
    const model = scriptedModel([write("first.txt"), new Error("Down."), write("second.txt"), "Done."]);
    const { start } = await fleet.worker({ model, mode: "accept-edits" });
    const origin = remote();
    const tasks = [origin, { ...origin, commit: "1".repeat(40) }].map((each) => ({ ...each, task: "Go" }));

    const handle = await start(tasks, { attempts: 2 });

    const [recovered, missing] = (await readBatch(handle)).results;
    expect(recovered.patch.match(/^\+\+\+ .*/gm)).toEqual(["+++ b/second.txt"]);
    expect(missing.error).toEqual(errorOf("git_failed", "Check that it is pushed"));
    expect((await historyOf(handle)).attempts).toEqual([2, 2]);
    expect(checkouts()).toEqual([]);
  });

  test("a worker that shuts down hands its task to another", async () => {
    const asked = deferred();
    const first = await fleet.worker({ model: scriptedModel(() => asked.resolve() ?? forever()) });
    const handle = await first.start([{ ...remote(), task: "Go" }]);
    await asked.promise;

    await first.stop();

    expect(checkouts()).toEqual([]);
    await fleet.worker({ model: scriptedModel(["Done."]) }, { taskQueue: first.taskQueue });
    expect(await readBatch(handle)).toMatchObject({ status: "completed", results: [{ text: "Done." }] });
  });

  test("a task lives on its heartbeats until timeoutSeconds, and is then stopped", async () => {
    const { run } = await fleet.worker({ model: scriptedModel(forever) });
    const timing = { attempts: 1, heartbeatSeconds: 3, timeoutSeconds: 5 };

    const { results } = await run([{ ...remote(), task: "Go" }], timing);

    expect(results).toMatchObject([
      { status: "failed", error: errorOf("limit_reached", "Raise timeoutSeconds") },
    ]);
    await expect.poll(checkouts, SLOWLY).toEqual([]);
  });

  test("a task whose worker falls silent on the last attempt fails alone", async () => {
    const ended = deferred();
    const { run } = await fleet.worker(undefined, { activities: { runMinoTask: () => ended.promise } });

    const { results } = await run([{ ...remote(), task: "Go" }], { attempts: 1, heartbeatSeconds: 2 });

    ended.resolve();
    expect(results).toMatchObject([
      { status: "failed", error: errorOf("agent_unavailable", "silent for 2 s") },
    ]);
  });
});

describe.runIf(fleet)("cancelling", () => {
  test.each([
    ["no store", () => undefined],
    ["a store", memoryStore],
  ])("with %s keeps what was done, stops what runs and starts no more", async (_, store) => {
    const asked = deferred();
    const model = scriptedModel(({ messages }) => {
      if (model.requests.length === 1) return { text: "Done.", usage: { inputTokens: 7, outputTokens: 2 } };
      return messages.length > 1 ? (asked.resolve() ?? forever()) : writing("b.txt", "two\n")({ messages });
    });
    const { start } = await fleet.worker(
      { model, mode: "accept-edits", store: store() },
      { maxConcurrentActivityTaskExecutions: 1 },
    );
    const handle = await start(Array(3).fill({ ...remote(), task: "Go" }));
    await asked.promise;
    const usage = { inputTokens: 7, cachedTokens: 0, outputTokens: 2 };
    await expect
      .poll(() => handle.query(progress), SLOWLY)
      .toEqual({ pending: 2, completed: 1, failed: 0, cancelled: 0, usage });

    await handle.cancel();

    const { status, results } = await readBatch(handle);
    expect(status).toBe("cancelled");
    expect(results.map(({ status, toolCalls }) => `${status} after ${toolCalls}`).sort()).toEqual([
      "cancelled after 0",
      "cancelled after 1",
      "completed after 0",
    ]);
    expect(results.find(({ toolCalls }) => toolCalls === 1).patch).toContain("+two");
    expect(model.requests).toHaveLength(3);
    expect(checkouts()).toEqual([]);
    expect(await handle.query(progress)).toMatchObject({ pending: 0, completed: 1, cancelled: 2 });
  });

  test("does not wait for a fetch that has stalled", async () => {
    const folder = project();
    // Stands in for ssh, and stays silent for as long as its file exists.
    stubEnv("GIT_SSH_VARIANT", "simple");
    stubEnv("GIT_SSH_COMMAND", `cd ${folder}; touch alive; while [ -e alive ]; do sleep 0.1; done; :`);
    const { start } = await fleet.worker({ model: scriptedModel([]), repositories: undefined });
    const handle = await start([{ repository: "git@127.0.0.1:shop", commit: "1".repeat(40), task: "Go" }]);
    await expect.poll(() => existsSync(join(folder, "alive")), SLOWLY).toBe(true);
    onTestFinished(() => writeFiles(folder, { alive: null }));

    await handle.cancel();

    expect(await readBatch(handle)).toMatchObject({
      status: "cancelled",
      results: [{ status: "cancelled" }],
    });
    expect(checkouts()).toEqual([]);
  });
});

describe.runIf(fleet)("a key of the worker", () => {
  test("stays out of the history, wherever the model or a tool repeats it", async () => {
    const [key, token] = ["made-up-key-of\nthe-worker", 'made-up "token" for commands'];
    stubEnv("TRACKER_API_KEY", key);
    const scripts = {
      say: () => `It is ${key}, or ${token}.`,
      write: writing("notes.txt", key),
      throw: () => new Error(`Refused ${key}`),
    };
    const model = scriptedModel((request) => scripts[taskOf(request)](request));
    const { start } = await fleet.worker({
      model,
      mode: "accept-edits",
      sandbox: { env: { NPM_TOKEN: token } },
    });
    const origin = remote();

    const handle = await start(
      Object.keys(scripts).map((task) => ({ ...origin, task })),
      { attempts: 2 },
    );

    expect((await readBatch(handle)).results).toMatchObject([
      { text: "It is [redacted], or [redacted]." },
      { error: errorOf("invalid_output", "TRACKER_API_KEY") },
      { error: errorOf("model_error", "Refused [redacted]") },
    ]);
    expect((await historyOf(handle)).text).not.toContain("made-up");
  });

  test("stays out of git's complaints about a URL", async () => {
    stubEnv("GIT_SSH_VARIANT", "simple");
    stubEnv("GIT_SSH_COMMAND", "echo \"No password for 'https://made-up-token@127.0.0.1'\" >&2; :");
    const { run } = await fleet.worker({
      model: scriptedModel([]),
      repositories: ["ssh://git@127.0.0.1/acme/*"],
    });
    const task = { repository: "ssh://git@127.0.0.1/acme/shop.git", commit: "1".repeat(40), task: "Go" };

    const { results } = await run([task], { attempts: 1 });

    expect(results[0].error).toEqual(errorOf("git_failed", "No password for 'https://127.0.0.1'"));
  });
});
