// What people and the verifier are told of a proof's controls. The simulation tries the rules on many more inputs.
import { once } from "node:events";
import { mkdirSync, statSync, utimesSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { createServer } from "node:net";
import { join } from "node:path";
import { toCodeQuality, toMarkdown, toSarif } from "mino-sdk/review";
import { describe, expect, onTestFinished, test } from "vitest";
import { missingIn } from "../../src/review/proof/missing.js";
import { disguised, unloadable } from "../../src/review/proof/syntax.js";
import { altersInlineTest, isTestMaterial } from "../../src/review/proof/test-material.js";
import { hasSandbox, setEnv } from "../sandbox/support.js";
import { writeFiles } from "../support/project.js";
import { call } from "../support/session.js";
import { branch, claim, confirm, reviewed } from "./support.js";

const [GOOD, BAD] = ["echo 3", "echo 2"];
const SCRIPT = 'got=$(bash a.sh); echo "got $got"; [ "$got" = 3 ]';
const changeTo = (line, both = {}) => branch({ "a.sh": `${GOOD}\n`, ...both }, { "a.sh": `${line}\n` });

/** Reviews a claim about `a.sh`, whose verifier submits `answer` once. `told` is what Mino answered. */
async function judge(
  cwd,
  answer,
  { quote = BAD, suggestion = GOOD, ...options } = {} as Record<string, unknown>,
) {
  const told = [];
  const submit = call("submit_result", { evidence: "Ran it.", verdict: "confirmed", ...answer });
  const roles = {
    reviewer: [claim("a.sh", 1, quote, { suggestion })],
    verifier: ({ messages }) => (messages.length === 1 ? submit : confirm),
  };
  const onEvent = (event) =>
    event.type === "tool_result" && event.subagent?.agent === "verifier" && told.push(event.output);
  const result = await reviewed(cwd, roles, { commands: true, explore: false, onEvent, ...options });
  return { ...result, finding: result.findings[0], told: told[0] };
}

async function startService() {
  const server = createServer((socket) => socket.end()).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return (server.address() as AddressInfo).port;
}

describe.runIf(hasSandbox)("a proof", () => {
  test("has its rules told to any verifier, is acknowledged, and shows its stand-ins in every report", async () => {
    const agents = [{ name: "verifier", description: "Verifies.", prompt: "Be strict." }];
    const answer = { script: SCRIPT, standIns: ["the <b>clock</b>"] };
    const result = await judge(changeTo(BAD), answer, { agents, suggestion: "echo 4" });

    expect(result.tasksOf("verifier")[0]).toMatch(/It is a proof only if.*standIns/s);
    const [, failed, passed] =
      /^Received\. Proved.* failed in all (\d+) .* passed in all (\d+) with the file put back/.exec(
        result.told,
      );
    expect(Number(failed) + Number(passed)).toBeGreaterThanOrEqual(14);
    expect(result.finding.proof).toMatchObject({ standIns: answer.standIns, passesReverted: true });
    expect(result.finding.suggestion).toBeUndefined();
    expect(toMarkdown(result)).toMatch(
      /only this file put back\. The reviewer's suggestion did not.* Stand-ins: the /,
    );
    expect(toMarkdown(result)).not.toContain("<b>");
    for (const report of [toSarif(result), toCodeQuality(result)])
      expect(JSON.stringify(report)).toContain("Stand-ins: the <b>clock</b>.");
  });

  test("is refused to a script that tests a stale build, and the finding stays confirmed", async () => {
    const cwd = changeTo(BAD, { ".gitignore": "dist\n" });
    writeFiles(cwd, { "dist/a.sh": `${GOOD}\n` });
    const { finding } = await judge(cwd, { script: SCRIPT.replace("a.sh", "dist/a.sh") });
    expect(finding).toMatchObject({
      verified: true,
      whyUnproved: expect.stringMatching(/never ran "a.sh".*got 3$/s),
    });
  });

  test("has sources that are whole seconds newer than the build output, whenever that was made", async () => {
    const cwd = changeTo(BAD, { ".gitignore": "dist\n" });
    writeFiles(cwd, { "dist/a.sh": `${GOOD}\n` });
    const soon = new Date(statSync(join(cwd, "dist/a.sh")).mtimeMs + 60_000);
    utimesSync(join(cwd, "dist/a.sh"), soon, soon);
    const build = "[ $(stat -c %Y a.sh) -gt $(stat -c %Y dist/a.sh) ] && cp a.sh dist";
    const { finding } = await judge(cwd, { script: `${build}; ${SCRIPT.replace("a.sh", "dist/a.sh")}` });
    expect(finding.proof?.head.output).toBe("got 2\n");
  });

  test("is refused when the claim's file is not the cause, and the failed suggestion is mentioned", async () => {
    const cwd = branch({ "a.sh": "echo 3\n", "b.sh": "true\n" }, { "a.sh": "echo '3'\n", "b.sh": "false\n" });
    const { finding } = await judge(cwd, { script: `${SCRIPT} && bash b.sh` }, { quote: "echo '3'" });
    expect(finding.whyUnproved).toMatch(/^No change of "a.sh" .* fails with the suggestion too/);
  });

  test("is refused for want of an ignored file, which is named", async () => {
    const quote = ". generated/limit.sh && echo $LIMIT";
    const cwd = changeTo(quote, { ".gitignore": "generated\n" });
    writeFiles(cwd, { "generated/limit.sh": "LIMIT=3\n" });
    const { finding } = await judge(cwd, { script: SCRIPT }, { quote });
    expect(finding.whyUnproved).toMatch(/needed `generated`, which git ignores.*ends:.*No such file/s);
    const readable = await judge(cwd, { script: SCRIPT }, { quote, sandbox: { readable: ["generated"] } });
    expect(readable.finding).toMatchObject({
      verified: false,
      whyUnproved: expect.stringContaining("did not reproduce"),
    });
  });

  test("is refused for want of a service, and to a run against one that nothing prepared", async () => {
    const port = await startService();
    const quote = `grep -q column < /dev/tcp/127.0.0.1/${port} && echo 3`;
    const cwd = changeTo(quote);
    const closed = await judge(cwd, { script: SCRIPT }, { quote });
    const open = await judge(cwd, { script: SCRIPT }, { quote, sandbox: { hosts: [`127.0.0.1:${port}`] } });
    expect(closed.finding.whyUnproved).toContain("which the sandbox does not reach");
    expect(open.finding.whyUnproved).toContain("a service that nothing prepared");
  });

  test("has no fix that rewrites a test", async () => {
    const cwd = changeTo("echo '3'", { "test/a.sh": SCRIPT.replace("= 3", "= 4") });
    const answer = {
      script: "bash test/a.sh",
      fix: [{ path: "test/a.sh", old_string: "4", new_string: "3" }],
    };
    const { finding } = await judge(cwd, answer, { quote: "echo '3'", suggestion: null });
    expect(finding.whyUnproved).toContain("a fix must mend code");
  });
});

describe.runIf(hasSandbox)(
  "what the sandbox denies is no proof, though the script prints nothing of it",
  () => {
    test("a closed file", async () => {
      const line = "cat env/id* >/dev/null && echo 3";
      const cwd = changeTo(line, { ".gitignore": "env/\ntmp/\n" });
      writeFiles(cwd, { "env/id_rsa": "made up\n", "env/pyvenv.cfg": "" });
      // A temporary folder inside the project rules out overlays, in which the file would simply be absent.
      mkdirSync(setEnv("TMPDIR", join(cwd, "tmp")));
      const script = '# Reads id_rsa\nexec 2<&-; [ "$(bash a.sh)" = 3 ]';
      const { finding } = await judge(cwd, { script }, { quote: line });
      expect(finding.whyUnproved).toContain("`env/id_rsa`, which the sandbox keeps closed");
    });

    test("a host that is not listed", async () => {
      const request = "CONNECT b.test:443 HTTP/1.1\\r\\n\\r\\n";
      const ask = `exec 3<>/dev/tcp/127.0.0.1/\${HTTPS_PROXY##*:}; printf '${request}' >&3; read -r _ status _ <&3`;
      const line = `${ask}; [ "$status" = 200 ] && echo 3`;
      const options = { quote: line, sandbox: { hosts: ["a.test"] } };
      const { finding } = await judge(changeTo(line), { script: SCRIPT }, options);
      expect(finding.whyUnproved).toContain("`b.test:443`, which the sandbox does not reach");
    });
  },
);

test.each([
  ["sh: 1: jq: not found", "program jq"],
  ['exec: "protoc": executable file not found in $PATH', "program protoc"],
  ["Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'left-pad' imported from /p/a.js", "package left-pad"],
  [
    "PHP Fatal error:  Uncaught Error: Call to undefined function App\\mb_strlen() in /p/a.php:3",
    "package mb_strlen",
  ],
  ["ZoneInfoNotFoundError: 'No time zone found with key Europe/Oslo'", "package Europe/Oslo"],
  ["Error: ENOENT: no such file or directory, open '/etc/shop.conf'", "file /etc/shop.conf"],
  ["Error: getaddrinfo EAI_AGAIN api.example.com", "host api.example.com"],
  ["ConnectionRefusedError: [Errno 111] Connect call failed", "host "],
  ["Error 111 connecting to localhost:6379.", "host localhost:6379"],
  ["dial tcp 127.0.0.1:5432: connect: connection refused", "host 127.0.0.1:5432"],
  ["Can't connect to MySQL server on 'db:3306' (111)", "host db:3306"],
  ["expected the user, got error: not found", undefined],
])("the output %j shows the lack of %s", (output, lack) => {
  expect(missingIn(output).map(({ kind, name }) => `${kind} ${name}`)[0]).toBe(lack);
});

test("a PHP page is altered inside tags of its own, so that it prints nothing more", () => {
  const [page, other] = ["<p><?= $a ?></p>", "<p><?= $b ?></p>"].map((text) => ({
    mode: "100644",
    content: Buffer.from(text),
  }));
  expect(String(unloadable("a.php", page).content)).toMatch(/^<\?php throw .* \?>\n<p><\?= \$a/);
  expect(String(disguised("a.php", page, other).content)).toBe(
    `<?php /*\n${other.content}\n*/ ?>\n${page.content}`,
  );
});

test("tests are told from code by name, and inside a source file", () => {
  const tests = [
    "a_test.go",
    "src/CalcTest.java",
    "__snapshots__/a.snap",
    "pkg/testdata/a.json",
    "conftest.py",
    "jest.config.js",
  ];
  expect([...tests, "src/contest.js", "latest/inspect.py"].filter(isTestMaterial)).toEqual(tests);
  const source = "fn add() { 1 - 2 }\n\n#[test]\nfn adds() { assert!(true) }\n";
  const edits = [source.replace("-", "+"), source.replace("true", "false")];
  expect(edits.map((edited) => altersInlineTest(source, edited, 1))).toEqual([false, true]);
  expect(altersInlineTest(source, edits[1], 4)).toBe(false);
});
