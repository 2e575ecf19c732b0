import { test } from "vitest";
import { fileStore } from "../../src/sdk/log/file-store.js";
import { checkEveryCut } from "../support/cuts.js";

test("cut at any record and continued, a run repeats no call with effects and loses no finished work", async () => {
  await checkEveryCut(fileStore(process.env.MINO_HOME), 1);
});
