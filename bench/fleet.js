// A batch on a real Temporal and PostgreSQL, against one a tenth its size: node bench/fleet.js [TASKS]
import { runFleet } from "./fleet/run.js";
import { startServers } from "./fleet/servers.js";
import { goal } from "./measure.js";

const total = Number(process.argv[2] ?? 10_000);
if (!Number.isInteger(total / 10) || total < 10 || total > 10_000) {
  console.error("Usage: node bench/fleet.js [TASKS], with a multiple of 10 up to 10000");
  process.exit(2);
}

const seconds = [];
for (const tasks of [total / 10, total]) {
  const servers = await startServers();
  const run = await runFleet({ ...servers, tasks, requestsPerKill: Math.min(100, total / 10) }).finally(
    servers.stop,
  );
  console.log(
    `${tasks} tasks: ${run.seconds.toFixed(1)} s, ${run.kills} kills, ${run.moved} tasks went on from their logs, ${run.unknownCalls} calls of unknown outcome, ${run.unfinishedRequests} requests cut off by a kill`,
  );
  for (const [name, count] of Object.entries(run.faults)) goal(name, count, 0);
  seconds.push(run.seconds);
}
goal(`${total} tasks ÷ ${total / 10}`, seconds[1] / seconds[0], 12);
