import { checkOptions } from "../check.js";
import { MinoError } from "../core/errors.js";
import { reportLostSubagents } from "../log/recover.js";
import { seedRecords } from "../log/seed.js";
import { header, SessionLogs } from "../log/session-logs.js";
import { rethrowAsStorage } from "../log/store.js";
import { projectWorkspace } from "../workspace/project.js";
import type { Workspace } from "../workspace/workspace.js";
import { addContextFiles, loadCatalogs } from "./catalogs.js";
import { type CheckedOptions, findPrices, folder, refuseConflicts, sessionOptions } from "./options.js";
import { openRuntime } from "./runtime.js";
import { OpenSession } from "./session.js";
import type { SessionOptions } from "./types.js";

/** Does the work of `createSession`. With `checkout`, the session works there and not in `cwd`. */
export async function openSession(given: SessionOptions, checkout?: Workspace): Promise<OpenSession> {
  const options = checkOptions(sessionOptions, given, "createSession");
  const { model, home, persist } = options;
  await findPrices(options);
  refuseConflicts(options);
  const seed = seedRecords(options.messages ?? []);
  const notice = (message: string) => options.onEvent({ type: "notice", message });

  const logs = new SessionLogs({ ...options, notice });
  try {
    await logs.open(model.name).catch(rethrowAsStorage);
    if (!logs.isNew && (options.fork ?? options.messages) !== undefined) {
      const message = `Session ${JSON.stringify(logs.id)} exists, and fork and messages begin a new one. Choose another id.`;
      throw new MinoError("invalid_options", message);
    }
    const log = logs.main;
    const root = checkout?.root ?? options.cwd ?? projectOf(log.state.header?.cwd, options);
    // Opening a saved session appends nothing, since another process may be at work in it.
    log.holding = !logs.isNew;
    const workspace = checkout ?? projectWorkspace({ root, home, persist });
    if (!log.state.header) log.append(header(logs.id, root));
    reportLostSubagents(log);
    const catalogs = await loadCatalogs(options, workspace, notice, log);
    await addContextFiles(log, options, catalogs.root, notice);
    for (const record of seed) log.append(record);
    log.holding = false;
    await log.written();
    return new OpenSession(await openRuntime(options, { logs, workspace, catalogs, notice }));
  } catch (error) {
    await logs.close({ discard: true });
    throw error;
  }
}

function projectOf(saved: string | undefined, { project }: CheckedOptions): string {
  // Without a project, the session may move to a machine that lacks its folder.
  if (!project && saved !== undefined) return saved;
  const { data } = folder.safeParse(saved ?? process.cwd());
  if (data) return data;
  const message = `The session's project, ${saved}, is gone. Pass its new place as cwd.`;
  throw new MinoError("invalid_options", message);
}
