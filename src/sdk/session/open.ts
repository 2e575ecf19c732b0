import { Callbacks } from "../../util/callbacks.js";
import { shielded } from "../../util/listener.js";
import { Semaphore } from "../../util/semaphore.js";
import { paragraphs } from "../../util/text.js";
import { IDENTITY, RULES } from "../agent/prompts.js";
import { checkOptions } from "../core/check.js";
import { MinoError } from "../core/errors.js";
import { recover } from "../log/recover.js";
import { header, Store } from "../log/store.js";
import { Gate } from "../permissions/gate.js";
import type { Team } from "../subagents/team.js";
import type { Workspace } from "../workspace/workspace.js";
import { addContextFiles, frozenCatalogs } from "./catalogs.js";
import { folder, sessionOptions } from "./options.js";
import { OpenSession } from "./session.js";
import { openToolbox, refuseReservedNames } from "./toolbox.js";
import type { SessionOptions } from "./types.js";

/** `createSession`, which inside the package can also be rooted in a throw-away checkout. */
export async function openSession(options: SessionOptions, checkout?: Workspace): Promise<OpenSession> {
  const settings = checkOptions(sessionOptions, options, "createSession");
  const { model, home, persist, limits, resume, fork } = settings;
  if (resume !== undefined && fork !== undefined) {
    throw new MinoError("invalid_options", "Invalid options. Pass resume or fork, not both.");
  }
  refuseReservedNames(settings);
  const emit = shielded("onEvent", settings.onEvent);
  const notice = (message: string) => emit({ type: "notice", message });

  const store = await Store.open({ ...settings, model: model.name, notice });
  try {
    const { log } = store;
    const root = checkout?.root ?? settings.cwd ?? projectOf(log.state.header?.cwd);
    const workspace = checkout ?? { root, home, persist };
    if (!log.state.header) log.append(header(store.id, root));
    recover(log);
    const catalogs = await frozenCatalogs(log, settings, root, notice);
    await addContextFiles(log, settings, catalogs.root, notice);

    const callbacks = new Callbacks();
    const toolbox = await openToolbox(settings, { workspace, catalogs, callbacks, notice });
    const team: Team = {
      model,
      workspace,
      sandbox: settings.sandbox,
      store,
      limits,
      gate: new Gate(settings.mode, { guard: settings.guard, policies: settings.approve, callbacks }),
      pool: new Semaphore(limits.concurrentSubagents),
      instructions: paragraphs(settings.instructions ?? IDENTITY, RULES),
      skills: { root: catalogs.root, entries: catalogs.skills.entries },
      roles: { root: catalogs.root, entries: catalogs.agents.entries },
      tools: toolbox.tools.filter(({ name }) => name !== "memory_save"),
    };
    return new OpenSession({ settings, team, catalogs, toolbox, callbacks, emit });
  } catch (error) {
    store.close();
    throw error;
  }
}

function projectOf(saved: string | undefined): string {
  const { data } = folder.safeParse(saved ?? process.cwd());
  if (data) return data;
  throw new MinoError(
    "invalid_options",
    `The session's project, ${saved}, is gone. Pass its new place as cwd.`,
  );
}
