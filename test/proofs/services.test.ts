// What services and the start command mean for a proof.
import { once } from "node:events";
import { createServer } from "node:net";
import { runOnBench } from "mino-sdk/review";
import { describe, expect, onTestFinished, test } from "vitest";
import { ResetWatch } from "../../src/sdk/sandbox/proxy/resets.js";
import { branch, claim, confirm, refute, reviewed } from "../review/support.js";
import { hasSandbox } from "../sandbox/support.js";
import { commit, repository } from "../support/project.js";
import { call } from "../support/session.js";

const [GOOD, BAD] = ["exports.step = 3;", "exports.step = 2;"];
const ask = (port) => `cat < /dev/tcp/127.0.0.1/${port}`;
const tell = (port, line) => `exec 5<>/dev/tcp/127.0.0.1/${port}; echo ${line} >&5; cat <&5`;
const RUNS_THE_CODE = `node -e 'process.exit(require("./a.cjs").step - 3)'`;

/** Adds the project's step to its total at each connection, and answers with the total. */
const SERVER = `const { step } = require("./a.cjs");
let total = 0;
require("node:net").createServer((socket) => socket.end(String(total += step))).listen(8123);
`;

/** Reviews a change of `a.cjs` to `line`, whose verifier submits `script`. */
async function judge(benchFile, script, { line = BAD, ...options } = {}) {
  const files = {
    "a.cjs": `${GOOD}\n`,
    "server.cjs": SERVER,
    ".agents/bench.yml": JSON.stringify(benchFile),
  };
  const submit = call("submit_result", { evidence: "Ran it.", verdict: "confirmed", script });
  const roles = {
    reviewer: [claim("a.cjs", 1, line, { suggestion: GOOD })],
    verifier: ({ messages }) => (messages.length === 1 ? submit : confirm),
  };
  const cwd = branch(files, { "a.cjs": `${line}\n` });
  const { findings, notes } = await reviewed(cwd, roles, { commands: true, explore: false, ...options });
  return { ...findings[0], notes };
}

describe.runIf(hasSandbox)("a proof", () => {
  test("has a new service for each run, which runs that run's code", async () => {
    const benchFile = { services: [{ run: "node server.cjs", port: 8123 }], start: ask(8123) };

    const { proof, whyUnproved } = await judge(benchFile, `got=$(${ask(8123)}); echo $got; [ $got = 6 ]`);

    expect(proof, whyUnproved).toMatchObject({
      head: { output: "4\n" },
      fix: { passed: true, output: "6\n" },
    });
  });

  test("is refused when a service did not start, although the script fails only on the head", async () => {
    const services = [{ run: "echo no licence; exit 1", port: 8123 }];

    const { proof, whyUnproved, notes } = await judge({ services }, RUNS_THE_CODE);

    expect(proof).toBeUndefined();
    expect(whyUnproved).toMatch(/does not count.*no licence/s);
    expect(notes.join()).toContain("no licence");
  });

  test("is refused to a script that passes a limit", async () => {
    const script = `${RUNS_THE_CODE} || { for _ in {1..30}; do sleep 20 & done; wait; }`;

    const { whyUnproved } = await judge({}, script, { sandbox: { limits: { processes: 20 } } });

    expect(whyUnproved).toMatch(/does not count.*over 20 processes/s);
  });

  test("is refused to a search of the text, even if start runs the file", async () => {
    const script = `grep -q 'step = 3;' a.cjs`;

    const { whyUnproved } = await judge({ start: "node a.cjs" }, script, { line: "exports.step = 1 + 2;" });

    expect(whyUnproved).toContain("does not show that it runs");
  });

  test("may reach a shared service only if start has emptied it, and its runs take turns", async () => {
    let [open, most] = [0, 0];
    const server = createServer((socket) => {
      socket.resume();
      most = Math.max(most, ++open);
      setTimeout(() => socket.end(String(--open)), 50);
    }).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const { port } = server.address();
    const [script, sandbox] = [`${ask(port)}; ${RUNS_THE_CODE}`, { hosts: [`127.0.0.1:${port}`] }];

    const migrated = await judge({ start: tell(port, "ALTER TABLE a ADD b int") }, script, { sandbox });
    const prepared = await judge({ start: tell(port, "FLUSHALL") }, script, { sandbox });

    expect(migrated.whyUnproved).toContain("a service that nothing prepared");
    expect(prepared.proof, prepared.whyUnproved).toBeDefined();
    expect(most).toBe(1);
  });
});

describe.runIf(hasSandbox)("the user's own server", () => {
  async function ownServer() {
    const server = createServer((socket) => socket.resume().end("mine")).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const { port } = server.address();
    return { port, sandbox: { hosts: [`127.0.0.1:${port}`] } };
  }

  test("fixes no finding if nothing emptied it", async () => {
    const { port, sandbox } = await ownServer();
    const script = `${ask(port)}; ${RUNS_THE_CODE}`;
    const cwd = branch({ "a.cjs": `${GOOD}\n` }, { "a.cjs": `${BAD}\n` });
    const options = { commands: true, explore: false, sandbox };
    const roles = {
      reviewer: [claim("a.cjs", 1, BAD, { suggestion: GOOD })],
      verifier: call("submit_result", { evidence: "Ran it.", verdict: "confirmed", script }),
    };
    const previous = await reviewed(cwd, roles, { ...options, bench: { start: tell(port, "FLUSHALL") } });
    commit(cwd, { "a.cjs": `${GOOD}\n`, "b.txt": "1\n" });

    const { findings, fixed, notes } = await reviewed(cwd, { verifier: refute }, { ...options, previous });

    expect([findings[0].proof.script, fixed]).toEqual([script, []]);
    expect(notes.join()).toMatch(/stays as it was.*nothing prepared/);
  });

  test("is out of an install's reach if a service has its port", async () => {
    const { port, sandbox } = await ownServer();
    const bench = { install: `${ask(port)} > got || echo refused > got`, services: [{ run: "false", port }] };

    const { output } = await runOnBench("cat got", { cwd: repository(), install: true, bench, sandbox });

    expect(output).toMatch(/refused\n$/);
  });
});

test.each([
  [true, ['Q\0\0\0*DROP DATABASE IF EXISTS "shop";\0'], ["Q\0\0\0*CREATE DATABASE shop;\0"]],
  [true, ["\x03drop data", "base `shop`", "\x03create database if not exists `shop`"]],
  [true, ['DROP SCHEMA "public" CASCADE']],
  [true, ["*1\r\n$7\r\nflushdb\r\n"]],
  [false, ["ALTER TABLE a ADD b int; DROP TABLE old; TRUNCATE sessions; DROP SCHEMA audit"]],
  [false, ['CREATE DATABASE "shadow"', ";", 'DROP DATABASE IF EXISTS "shadow"', "SELECT 1"]],
])("whether a service is emptied is %s after %j", (isReset, ...connections) => {
  const watch = new ResetWatch();
  for (const packets of connections) packets.map((text) => Buffer.from(text)).forEach(watch.reader());
  expect(watch.isReset).toBe(isReset);
});
