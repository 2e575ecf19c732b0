import type { Runtime } from "../agent/agent.js";
import { MinoError } from "../core/errors.js";
import { type Job, roleNamed } from "./jobs.js";

/** Gives each follow-up the role that its subagent had. Throws `invalid_input` if one cannot be followed up. */
export async function checkFollowUps(
  runtime: Runtime,
  jobs: readonly Job[],
  busy: readonly string[],
): Promise<Job[]> {
  const { logs, catalogs, activeSubagents } = runtime;
  const taken = new Set(busy);
  const checked: Job[] = [];
  for (const job of jobs) {
    if (!job.mayHaveLog) {
      checked.push(job);
      continue;
    }
    const { sessionId: id } = job;
    if (taken.has(id) || activeSubagents.has(id)) throw stillWorking(id);
    taken.add(id);
    const origin = (await logs.readSubagent(id)).state.header?.subagent;
    if (!origin) throw cannotResume(id, "this session has none with that id");
    if (origin.isolated) throw cannotResume(id, "it was isolated, and its copy of the project is gone");
    if (job.agent !== null && job.agent !== origin.agent)
      throw cannotResume(id, "it cannot change its role, so leave out agent");
    const role = origin.agent === null ? undefined : roleNamed(origin.agent, catalogs.roles);
    checked.push({ ...job, agent: origin.agent, role });
  }
  return checked;
}

export const stillWorking = (id: string) => cannotResume(id, "it has another task that has not ended");

function cannotResume(id: string, reason: string): MinoError {
  return new MinoError("invalid_input", `Cannot resume the subagent ${JSON.stringify(id)}: ${reason}.`);
}
