// What tells the product's code from a helper of the tests. Each case is a whole proof, and takes seconds.
import { proveChange } from "mino-sdk/review";
import { describe, expect, test } from "vitest";
import { branch } from "../review/support.js";
import { needs } from "../support/needs.js";
import { hasSandbox } from "./support.js";

const prove = (before, after, command = "bash tests/a.sh") =>
  proveChange({ cwd: branch(before, after), head: "HEAD", command, persist: false });

describe.runIf(hasSandbox)("proveChange", () => {
  const JS = {
    "add.js": "exports.add = (a, b) => a - b;\n",
    "tests/add.js": 'require("assert")(require("../close.js").close(require("../add.js").add(2, 1), 3));\n',
  };
  const PYTHON = {
    "add.py": "def add(a, b):\n    return a - b\n",
    "tests/add.py": "from add import *\nfrom close import *\nassert close(add(2, 1), 3)\n",
  };

  test.each([
    ["close.js", JS, "exports.close = (a, b) => Math.abs(a - b) < 1;\n", "node tests/add.js"],
    [
      "close.js",
      JS,
      'exports.close = function (a, b) {\n  if (b - a > 1) throw new Error("They differ");\n  return true;\n};\n',
      "node tests/add.js",
    ],
    ...(needs("python3")
      ? [
          [
            "close.py",
            PYTHON,
            "def close(a: int, b: int) -> bool:\n    return abs(a - b) < 1\n",
            "python3 -m tests.add",
          ],
        ]
      : []),
  ])("a change that only weakens the helper %s is not proved, %#", async (path, files, helper, command) => {
    expect(
      await prove({ ...files, [path]: helper }, { [path]: helper.replace("1", "9") }, command),
    ).toMatchObject({
      proved: false,
      reason: expect.stringContaining(`act as its tests: "${path}".`),
    });
  });

  test.each([
    ["a program", "mean.sh", "echo $((6 / $1))\n", "echo $((6 / ($1 ? $1 : 1)))\n", "bash mean.sh 0"],
    [
      "a function",
      "size.js",
      "exports.size = (list) => list.length;\n",
      "exports.size = (list) => list?.length;\n",
      `node -e 'require("./size").size()'`,
    ],
  ])(
    "a test that %s does not crash is proved, and as no more than that",
    async (_, path, bad, good, check) => {
      expect(await prove({ [path]: bad }, { [path]: good, "tests/a.sh": check })).toMatchObject({
        proved: true,
        files: [path],
        notes: [expect.stringContaining("only that an error is no longer thrown")],
      });
    },
  );

  test("a comparison is proved by a test in which it must also say no", async () => {
    const helper = "exports.close = (a, b) => Math.abs(a - b) < 1;\n";
    const check = `node -e 'const { close } = require("./close"); require("assert")(close(1, 3) && !close(1, 30))'`;

    const proof = await prove(
      { "close.js": helper },
      { "close.js": helper.replace("1", "9"), "tests/a.sh": check },
    );

    expect(proof).toMatchObject({ proved: true, files: ["close.js"], notes: [] });
  });
});
