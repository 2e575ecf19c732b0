import { expect, test, vi } from "vitest";
import { start } from "../support/session.js";

// Only the source can be given a mock.
vi.mock("mino-sdk", () => import("../../src/sdk/index.js"));
vi.mock("@opentelemetry/api", () => Promise.reject(new Error("Cannot find package")));

test("a tracer that was registered through a copy of the API that Mino cannot load stops nothing", async () => {
  vi.stubGlobal(Symbol.for("opentelemetry.js.api.1"), { trace: {} });
  const { session } = await start(["Done."]);

  expect((await session.run("Go.")).text).toBe("Done.");
});
