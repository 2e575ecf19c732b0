import * as z from "zod";
import { abortable, within } from "../../util/abort.js";
import { ToolFailure } from "../core/errors.js";
import { type AgentTool, defineTool } from "../tools/agent-tool.js";
import type { Background } from "./background.js";

/** Neither tool asks for approval, since both reach only subagents that the session itself started. */
export function backgroundTools(background: Background): AgentTool[] {
  const { running } = background;
  const idList = z.array(z.string()).min(1).describe("Session ids of background subagents");
  const waitInput = z.object({
    ids: idList.optional(),
    timeout_seconds: z.number().min(0).max(3600).default(300),
  });
  const stopInput = z.object({ ids: idList });
  const statusOf = (ids: readonly string[]) =>
    ids.map((id) => `${id}: ${running.has(id) ? "still running" : "ended"}`).join("\n") ||
    "No background subagent is running.";

  function check(ids: readonly string[] = []): void {
    const unknown = ids.find((id) => !background.hasStarted(id));
    if (unknown === undefined) return;
    const choices = [...running.keys()].join(", ") || "none";
    throw new ToolFailure(
      "invalid_arguments",
      `No background subagent has the id "${unknown}". Running now: ${choices}.`,
    );
  }

  return [
    defineTool({
      name: "wait_agents",
      description:
        "Wait until these background subagents, or all of them, have ended. Their results follow as messages.",
      input: waitInput,
      inspect({ ids = [...running.keys()], timeout_seconds }, { signal }) {
        check(ids);
        const run = async () => {
          const allEnded = Promise.all(ids.map((id) => running.get(id)?.ended));
          await abortable(
            within(timeout_seconds * 1000, allEnded).catch(() => {}),
            signal,
          );
          return statusOf(ids);
        };
        return { effect: "read", run };
      },
    }),
    defineTool({
      name: "stop_agents",
      description: "Cancel background subagents.",
      input: stopInput,
      inspect({ ids }) {
        check(ids);
        return { effect: "read", run: () => background.stop(ids).then(() => statusOf(ids)) };
      },
    }),
  ];
}
