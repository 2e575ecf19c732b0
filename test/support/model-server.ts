import { onTestFinished } from "vitest";
import { startModelService } from "./model-service.js";

/** Starts the strict model service that model-service.js describes, and closes it after the test. */
export async function modelServer(script, options = {}) {
  const { close, ...service } = await startModelService(script, options);
  onTestFinished(close);
  return service;
}
