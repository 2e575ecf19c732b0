// Only these tests have Temporal's worker installed, so the examples that import it are compiled here.
import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { compile } from "../../scripts/api/declarations.js";
import { examplePrograms, importsWorker } from "../../scripts/api/surface.js";

test("the examples of a worker, in this manual and in the released one, compile", () => {
  const folder = "test/package/released/programs";
  const released = readdirSync(folder).map((name) => ({
    name: `released-${name}`,
    code: readFileSync(`${folder}/${name}`, "utf8"),
  }));
  const workers = [...released, ...examplePrograms(".")].filter(({ code }) => importsWorker(code));
  const texts = new Map(workers.map(({ name, code }) => [resolve(name), code]));

  expect(texts.size).toBeGreaterThan(1);
  expect(compile(texts.keys(), texts).errors()).toBe("");
});
