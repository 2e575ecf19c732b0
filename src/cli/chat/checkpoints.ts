import { homedir } from "node:os";
import { git } from "../../git/run.js";
import { isWithin, realPathOf } from "../../util/paths.js";

/** A session whose checkpoints fail can change nothing, so the chat goes without them where they cannot work. */
export async function whyNoCheckpoints(project: string): Promise<string | undefined> {
  if (isWithin(project, realPathOf(homedir()) ?? homedir()))
    return "Changes are not recorded here, as that would copy your whole home folder. Start Mino in a project.";
  return git(["--version"], { cwd: project }).then(
    () => undefined,
    () => "Changes are not recorded, as that needs git. Install it, and start Mino again.",
  );
}
