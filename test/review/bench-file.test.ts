import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { readBenchFile, runOnBench } from "mino-sdk/review";
import { describe, expect, test } from "vitest";
import { hasSandbox, SECRET, setEnv } from "../sandbox/support.js";
import { project, repository } from "../support/project.js";
import { call } from "../support/session.js";
import { branch, claim, reviewed, trying } from "./support.js";

const FILE = ".agents/bench.yml";
const read = (text, path = FILE) => readBenchFile(project({ [path]: text }));

describe("the file", () => {
  const TEXT = `install: uv sync  # all of it
services: [postgres, { run: memcached, port: 11211 }]
test: |
  cd api
  uv run pytest "$@"
env: { DEBUG: true, VERSION: 1.10, EMPTY: "", PASSWORD: pa$word }
`;
  const MEANT = {
    install: "uv sync",
    services: ["postgres", { run: "memcached", port: 11211 }],
    test: 'cd api\nuv run pytest "$@"',
    env: { DEBUG: "true", VERSION: "1.10", EMPTY: "", PASSWORD: "pa$word" },
  };

  test.each([
    ["clean", TEXT, FILE],
    ["with CRLF and a byte-order mark", `\ufeff${TEXT.replaceAll("\n", "\r\n")}`, FILE],
    ["in another letter case", TEXT.replace(/install|postgres|port/g, (word) => word.toUpperCase()), FILE],
    [
      "with an empty key and a service's other name",
      `build:\n${TEXT.replace("postgres", "PostgreSQL")}`,
      FILE,
    ],
    ["named .yaml", TEXT, ".agents/bench.yaml"],
  ])("is read %s", async (_, text, path) => {
    expect(await read(text, path)).toEqual(MEANT);
  });

  test("may be absent, hold only comments, or name one service with no list", async () => {
    expect(await readBenchFile(project())).toBeUndefined();
    expect(await read("# install: npm ci\n")).toEqual({});
    expect(await read("services: redis\n")).toEqual({ services: ["redis"] });
  });

  test.each([
    ["test: a\ninstal: b", /:2:1: Unknown key "instal"\. The keys are install, build,/],
    ["hosts: [example.com]", /:1:1: Unknown key "hosts"/],
    ["test: a\nTest: b", /:2:1: "test" is set twice/],
    ["install:\n  - a\n  - b", /:1:1: install: Expected one command.*&&/],
    ["test: echo a #1", /:1:7: A # starts a comment/],
    ['test: "$RUNNER" "$@"', /:1:\d+: Not valid YAML.*quotes/],
    ["services:\n  - redis\n  - mongo", /:3:5: services\[1\]: A service is postgres, redis, mysql/],
    ["services:\n  - { run: a, port: 80 }", /:2:\d+: services\[0\].*port/],
    ["services:\n  db:\n    image: postgres", /:1:1: services: Expected a list/],
    ["env:\n  A: 1\n  TOKEN:", /:3:3: env.TOKEN: .*cannot pass on a variable/],
    ["env:\n  PATH: $PATH:bin", /:2:3: env.PATH: Variables are not expanded/],
    ["env:\n  - A=1", /:1:1: env: Expected "NAME: value" lines/],
    [Buffer.from("test: a\n", "utf16le"), /Save it as UTF-8/],
  ])("with %j is refused, with the place and the next step", async (text, message) => {
    const error = await read(text).catch((error) => error);
    expect([error.code, error.message]).toEqual(["invalid_input", expect.stringMatching(message)]);
    expect(error.message).toMatch(/^\.agents\/bench\.yml:/);
  });

  test("with a mistake on the base says so, although the change mends it", async () => {
    const cwd = branch({ [FILE]: "tset: a\n" }, { [FILE]: "test: a\n" });
    await expect(reviewed(cwd, {}, { commands: true })).rejects.toThrow(/:1:1: Unknown.*as the base has it/);
  });

  test("is refused if there are two, or if it leads out of the project", async () => {
    await expect(readBenchFile(project({ [FILE]: "", ".agents/bench.yaml": "" }))).rejects.toThrow(
      "Keep one",
    );
    const cwd = project({ ".agents/a": "" });
    symlinkSync(join(project({ a: `test: ${SECRET}` }), "a"), join(cwd, FILE));
    await expect(readBenchFile(cwd)).rejects.toThrow("leads outside the project");
  });
});

describe.runIf(hasSandbox)("its commands", () => {
  const TEXT = `install: echo installed $WHO \${HTTPS_PROXY:+online} > one
build: echo built \${HTTPS_PROXY:+online} > two
test: make check "$@"
env: { WHO: base, OTHER: file }
`;
  const LOOK = "cat one two 2>/dev/null; echo $WHO $OTHER";
  const look = async (options) =>
    (await runOnBench(LOOK, { cwd: repository({ [FILE]: TEXT }), ...options })).output;

  test("come from the base, and roles are told of them", async () => {
    const cwd = branch({ [FILE]: TEXT }, { [FILE]: "build: echo own > two\nenv: [" });
    const { reviewer, results } = trying(["bash", { command: LOOK }]);
    const options = { commands: true, explore: false, install: true, sandbox: { env: { OTHER: "user" } } };
    const { notes, tasksOf } = await reviewed(cwd, { reviewer }, options);
    expect(results[0].text).toBe("installed base online\nbuilt\nbase user\nExit code: 0");
    expect(tasksOf("reviewer")[0]).toContain('\n>     make check "$@"\n');
    expect(notes).toContainEqual(expect.stringMatching(/once it is merged\. Mend it first.*bench.yml:2:/));
  });

  test("install only in CI or when asked, and `setup` replaces install and build", async () => {
    setEnv("CI", "false");
    expect(await look({})).toBe("built\nbase file\n");
    setEnv("CI", "true");
    expect(await look({})).toBe("installed base online\nbuilt\nbase file\n");
    expect(await look({ install: false })).toBe("built\nbase file\n");
    expect(await look({ setup: "echo set up > one" })).toBe("set up\nbase file\n");
  });

  test("show the file's own passwords in their output, and still hide the user's", async () => {
    const env = {
      POSTGRES_PASSWORD: "bookshop",
      DATABASE_URL: "postgres://app:shopdb@localhost/a",
      TOKEN: "replaced",
    };
    const options = { cwd: repository(), bench: { env }, sandbox: { env: { TOKEN: SECRET } } };
    const { output } = await runOnBench("echo bookshop/models.py shopdb $TOKEN", options);
    expect(output).toBe("bookshop/models.py shopdb [redacted]\n");
  });

  test("stop at the first line that fails or at their own time limit, and say which did", async () => {
    const run = (bench, options = {}) =>
      runOnBench("false", { cwd: repository(), bench, install: false, ...options });
    const failed = await run({ install: "true", build: "echo no luck; false\ntrue" });
    expect(failed.failedStep).toEqual({ step: "build", output: expect.stringMatching(/code 1.*no luck$/s) });
    expect(failed.notes.join()).toContain("pass --install");
    const slow = await run({ build: "sleep 60" }, { setupSeconds: 0.2 });
    expect(slow.failedStep.output).toMatch(/timed out after 0.2 s.*--setup-timeout/);
  });

  test("are told that a host of Compose is on loopback here", async () => {
    const { notes } = await runOnBench("echo getaddrinfo ENOTFOUND db; false", { cwd: repository() });
    expect(notes.join()).toMatch(/No host is named db.*127\.0\.0\.1/);
  });

  test("build a fix anew, on the head's install", async () => {
    const cwd = branch({ "a.sh": "echo 3\n" }, { "a.sh": "echo 2\n" });
    const bench = { install: "echo $RANDOM$RANDOM > stamp", build: "cp a.sh built.sh" };
    const script = 'cat stamp; [ "$(bash built.sh)" = 3 ]';
    const roles = {
      reviewer: [claim("a.sh", 1, "echo 2", { suggestion: "echo 3" })],
      verifier: call("submit_result", { verdict: "confirmed", evidence: "Ran it.", script }),
    };
    const { findings } = await reviewed(cwd, roles, { commands: true, explore: false, install: true, bench });
    const { head, base, fix } = findings[0].proof;
    expect([base.output, fix.output]).toEqual([head.output, head.output]);
  });
});

describe.runIf(hasSandbox)("the change's own tests", () => {
  const expecting = (value) => `echo "got $(bash a.sh)"; [ "$(bash a.sh)" = ${value} ]\n`;
  async function evidence(before, after, test = 'for file; do bash "$file"; done') {
    const cwd = branch({ "a.sh": "echo 1\n", ...before }, { "a.sh": "echo 2\n", ...after });
    const { tasksOf } = await reviewed(cwd, {}, { commands: true, explore: false, bench: { test } });
    return /own tests \(data\):\n(.*?)\n\n/s.exec(tasksOf("reviewer")[0])?.[1];
  }

  test("that pass on the base's code are reported so, whatever their names hold", async () => {
    const tests = { "tests/it's $(new)_test.sh": ". tests/helper.sh\n", "tests/helper.sh": "echo helped\n" };
    expect(await evidence({}, tests)).toMatch(
      /\(tests\/it's \$\(new\)_test.sh\) pass on the base's code too.*\n> helped$/,
    );
  });

  test("that were edited show the change of behaviour from both sides", async () => {
    expect(await evidence({ "a_test.sh": expecting(1) }, { "a_test.sh": expecting(2) })).toMatch(
      /fail on the base's code and pass on the head.*got 1.*pass on the base and fail on the head.*got 2/s,
    );
  });

  test("do not include a workflow that is named like one", async () => {
    const files = { ".github/workflows/test.yaml": "on: push\n", "tests/sums.sh": expecting(2) };
    expect(await evidence({}, files)).toMatch(/\(tests\/sums.sh\) fail on the base's code and pass/);
  });

  test("that were deleted are run on the head", async () => {
    expect(await evidence({ "a_test.sh": expecting(1) }, { "a_test.sh": null })).toMatch(
      /^> The base's versions .*\(a_test.sh\) pass on the base and fail on the head/,
    );
  });

  test("claim no change of behaviour when they cannot run, and do not run if none changed", async () => {
    const broken = await evidence(
      { "a_test.sh": expecting(1) },
      { "a_test.sh": expecting(2) },
      "no-such-runner",
    );
    expect(broken).toMatch(/fail on the head itself.*\n.*no-such-runner: command not found$/);
    expect(await evidence({ "a_test.sh": expecting(1) }, {})).toBeUndefined();
  });
});
