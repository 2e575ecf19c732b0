import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { Client, Connection } from "@temporalio/client";
import {
  bundleWorkflowCode,
  DefaultLogger,
  NativeConnection,
  Runtime,
  Worker,
  type WorkflowBundle,
} from "@temporalio/worker";
import { createActivities, readBatch, startBatch } from "mino-sdk/temporal";
import { afterAll, beforeAll, expect, onTestFinished, vi } from "vitest";
import { freePort } from "../../bench/fleet/servers.js";
import { needs } from "../support/needs.js";
import { git, repository } from "../support/project.js";

export const hasTemporal = needs("temporal");

export const SLOWLY = { timeout: 300_000, interval: 100 };

export const errorOf = (code, words) => ({ code, message: expect.stringContaining(words) });

/** A real server on loopback for the tests of one file. Its `address` and `client` are set once it is up. */
export function temporalServer() {
  const server = {};
  let child: ChildProcess;
  beforeAll(async () => {
    const port = await freePort();
    const flags = ["--headless", "--ip", "127.0.0.1", "--port", `${port}`];
    child = spawn("temporal", ["server", "start-dev", ...flags], { stdio: "ignore" });
    server.address = `127.0.0.1:${port}`;
    const connection = Connection.lazy({ address: server.address });
    server.client = new Client({ connection });
    const namespace = () => connection.workflowService.describeNamespace({ namespace: "default" });
    await vi.waitFor(namespace, { timeout: 50_000, interval: 200 });
  });
  afterAll(async () => {
    await server.client?.connection.close();
    child.kill("SIGKILL");
  });
  return server;
}

/** A server, and workers in this process that run the built workflow. Each test has a queue of its own. */
export function temporalFleet() {
  const server = temporalServer();
  let workflowBundle: WorkflowBundle;
  beforeAll(async () => {
    const logger = new DefaultLogger("ERROR");
    Runtime.install({ logger, telemetryOptions: { logging: { filter: { core: "ERROR" }, forward: {} } } });
    workflowBundle = await bundleWorkflowCode({
      workflowsPath: resolve("dist/temporal-workflows.js"),
      logger,
    });
  });

  /** Without `options`, the worker runs the workflow and takes no task. A concurrent test passes its context. */
  async function worker(options, { taskQueue = randomUUID(), ...rest } = {}, context = { onTestFinished }) {
    const connection = await NativeConnection.connect({ address: server.address });
    const activities = options && createActivities({ repositories: [`${tmpdir()}/*`], ...options });
    const running = await Worker.create({
      connection,
      taskQueue,
      workflowBundle,
      activities,
      maxConcurrentActivityTaskExecutions: 4,
      maxHeartbeatThrottleInterval: 200,
      stickyQueueScheduleToStartTimeout: "1s",
      ...rest,
    });
    const ended = running.run().finally(() => connection.close());
    const stop = () => {
      if (running.getState() === "RUNNING") running.shutdown();
      return ended;
    };
    context.onTestFinished(stop);
    const start = (tasks, batch) => startBatch(server.client, tasks, { taskQueue, ...batch });
    return { taskQueue, stop, start, run: async (tasks, batch) => readBatch(await start(tasks, batch)) };
  }
  return Object.assign(server, { worker });
}

/** A repository in a local folder, as a task names it. */
export function remote(files = { "a.txt": "one\n" }) {
  const folder = repository(files);
  return { repository: folder, commit: git(folder, "rev-parse", "HEAD") };
}

export const checkouts = () => readdirSync(tmpdir()).filter((name) => name.startsWith("mino-checkout-"));

/** A workflow's history, with its payloads as text. */
export async function historyOf(handle) {
  const { events } = await handle.fetchHistory();
  const textOf = (value) => {
    if (value instanceof Uint8Array) return Buffer.from(value).toString();
    return value && typeof value === "object" ? Object.values(value).map(textOf).join(" ") : String(value);
  };
  const all = (name) => events.flatMap((event) => event[`${name}EventAttributes`] ?? []);
  return { text: textOf(events), all, attempts: all("activityTaskStarted").map(({ attempt }) => attempt) };
}

/** A script that writes one file and then answers. */
export const writing =
  (path, content, answer = "Done.") =>
  ({ messages }) =>
    messages.length > 1
      ? answer
      : { calls: [{ tool: "write_file", input: { path, content, mode: "create" } }] };

export function memoryStore() {
  const logs = new Map();
  const linesOf = (id) => logs.get(id) ?? [];
  return {
    logs,
    append: async (id, after, lines) =>
      linesOf(id).length === after && !!logs.set(id, [...linesOf(id), ...lines]),
    read: async (id, limit) => linesOf(id).slice(0, limit),
    list: async () => [],
    remove: async (id) => void logs.delete(id),
  };
}
