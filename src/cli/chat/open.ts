// Opens a session for the chat, and tells the person where it stands.
import { homedir } from "node:os";
import { type Budget, createBudget, createSession, MinoError, type Session } from "mino-sdk";
import { git } from "../../git/run.js";
import { isWithin, realPathOf } from "../../util/paths.js";
import type { Flags } from "../flags.js";
import { oneLine, paint } from "../output/terminal.js";
import { describeUnknownCalls, shortPath } from "../output/words.js";
import { indent } from "../output/wrap.js";
import { sessionOptions } from "../settings/options.js";
import { topNotice } from "../settings/sandbox-access.js";
import { askPerson } from "./approve.js";
import type { Dialogue } from "./dialogue.js";
import { showConversation } from "./history.js";
import type { EventView } from "./view.js";

/** `fork` is the session to copy. `budget` is that of the whole chat, whose sessions and reviews all draw on it. */
export type ChatFlags = Flags & { fork?: string; budget?: Budget };

export type OpenSession = Awaited<ReturnType<typeof openSession>>;

export async function openSession(view: EventView, flags: ChatFlags) {
  const { dialogue } = view;
  const options = await sessionOptions(flags);
  const { model, limits, cwd } = options;
  const { fork, budget = createBudget({ tokens: limits.tokens, cost: limits.cost }) } = flags;
  const project = realPathOf(cwd) ?? cwd;
  const { hosts, ...asking } = await askPerson(view, project);
  const whyUnrecorded = await whyNoCheckpoints(project);
  const session = await createSession({
    ...options,
    fork,
    budget,
    sandbox: {
      ...options.sandbox,
      hosts: [...options.sandbox.hosts, ...hosts],
      use: flags.sandbox ?? "preferred",
    },
    background: true,
    checkpoints: !whyUnrecorded,
    ...asking,
    onEvent: (event) => view.show(event),
  });
  const facts = oneLine(`· ${model.name} · ${session.mode} · ${shortPath(session.cwd)}`);
  dialogue.print(`${paint("bold", "Mino")} ${paint("dim", facts)}`);
  const notice = topNotice(flags, cwd);
  if (notice) dialogue.print(paint("dim", notice));
  if (session.unknownCalls.length > 0) await confirmRecovery(dialogue, session);
  if (options.resume) await showConversation(dialogue, session.id);
  return { session, approve: asking.approve, whyUnrecorded, flags: { ...flags, budget } };
}

/** A session whose checkpoints fail can change nothing, so the chat goes without them where they cannot work. */
async function whyNoCheckpoints(project: string): Promise<string | undefined> {
  if (isWithin(project, realPathOf(homedir()) ?? homedir()))
    return "Changes are not recorded here, as that would copy your whole home folder. Start Mino in a project.";
  return git(["--version"], { cwd: project }).then(
    () => undefined,
    () => "Changes are not recorded, as that needs git. Install it, and start Mino again.",
  );
}

async function confirmRecovery(dialogue: Dialogue, session: Session): Promise<void> {
  const details = paint("yellow", indent(describeUnknownCalls(session), ""));
  if (await dialogue.confirm("Go on with this session?", details)) return session.acknowledge();
  await session.close();
  const nextStep = "To go on, resume it in a terminal and answer y.";
  throw new MinoError("recovery_required", `The session is as it was. ${nextStep}`);
}
