import type { WorkflowClient } from "@temporalio/client";
import { Semaphore } from "../../util/semaphore.js";
import type { Queries } from "./messages.js";

const QUERIES_AT_ONCE = 16;

/** Sends one query to each of these workflows. One that has yet to start gives no answer. */
export async function queryEach<Name extends keyof Queries>(
  client: WorkflowClient,
  workflowIds: readonly string[],
  name: Name,
): Promise<Queries[Name][]> {
  const [places, { signal }] = [new Semaphore(QUERIES_AT_ONCE), new AbortController()];
  const ask = async (id: string) => {
    try {
      return [await client.getHandle(id).query<Queries[Name]>(name)];
    } catch (error) {
      if (isNotFound(error)) return [];
      throw error;
    }
  };
  return (await Promise.all(workflowIds.map((id) => places.use(signal, () => ask(id))))).flat();
}

/** The class is known by its name, since a worker need not have Temporal's client installed beside Mino. */
export const isNotFound = (error: unknown) =>
  error instanceof Error && error.name === "WorkflowNotFoundError";
