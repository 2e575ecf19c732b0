import { describe, test } from "vitest";
import { needs } from "../support/needs.js";
import { expectProof, hasSandbox, useNewHomes, withDefect } from "./support.js";

const FILES = {
  ".gitignore": "build\n",
  "add.c": "int add(int a, int b) { return a + b; }\n",
  "check.c": "#include <assert.h>\nint add(int, int);\nint main(void) { assert(add(2, 3) == 5); }\n",
};

const FAILURE = /Assertion .add\(2, 3\) == 5. failed/;

useNewHomes();

describe.runIf(hasSandbox && needs("gcc") && needs("make"))("C, over a build from before the change,", () => {
  test("with make", async () => {
    const Makefile =
      "test: build/check\n\tbuild/check\nbuild/check: add.c check.c\n\tmkdir -p build\n\t$(CC) -o $@ $^\n";
    await expectProof(await withDefect("add.c", { ...FILES, Makefile }, "make test"), "make test", FAILURE);
  });

  test.runIf(needs("cmake"))("with CMake", async () => {
    const lists = `cmake_minimum_required(VERSION 3.20)
project(calc C)
enable_testing()
add_executable(check add.c check.c)
add_test(NAME check COMMAND check)
`;
    const script = "cmake --build build && ctest --test-dir build --output-on-failure";
    const defect = await withDefect(
      "add.c",
      { ...FILES, "CMakeLists.txt": lists },
      `cmake -B build; ${script}`,
    );
    await expectProof(defect, script, FAILURE);
  });
});
