import { postgresStore } from "mino-sdk/postgres";
import { describe, test } from "vitest";
import { fileStore } from "../../src/sdk/log/file-store.js";
import { checkEveryCut } from "../support/cuts.js";
import { hasPostgres, postgresServer } from "../support/postgres.js";

describe.runIf(hasPostgres)(
  "cut at any record, a run repeats no call and loses no work",
  { timeout: 600_000 },
  () => {
    const server = postgresServer();

    test("in PostgreSQL", async () => {
      await checkEveryCut(postgresStore((await server.database()).pool), 2);
    });

    // The default project has time for only the first of these runs.
    test("in files", async () => {
      await checkEveryCut(fileStore(process.env.MINO_HOME), 3);
    });
  },
);
