// Runs `proveChange` for a host, which may have to ask several times before the answer is there.
import { randomBytes } from "node:crypto";
import { type ChangeProof, type ProofRun, type ProveChangeOptions, proveChange } from "mino-sdk/review";
import { linkedController } from "../../util/abort.js";
import { ellipsize, tailOf } from "../../util/text.js";
import { usageError } from "../exit.js";
import { fitsReply, ifReadyInTime, type Reply, reply } from "./replies.js";

type StartedProof = { proof: Promise<ChangeProof>; idleTimer: NodeJS.Timeout };

export class ChangeProofs {
  /** Each resolves once its proof has ended and cleaned up, however it ended. */
  readonly running = new Set<Promise<unknown>>();
  /** A proof is resumed by a token, never by its arguments, since the files may have changed in between. */
  readonly #byToken = new Map<string, StartedProof>();

  constructor(private readonly idleSeconds: number) {}

  start(options: ProveChangeOptions): Promise<Reply> {
    const stopped = linkedController(options.signal);
    const abandon = () =>
      stopped.abort(usageError(`The proof was abandoned: no call came for ${this.idleSeconds} s.`));
    const idleTimer = setTimeout(abandon, this.idleSeconds * 1000).unref();
    const proof = proveChange({ ...options, signal: stopped.signal })
      .catch((error: unknown) => Promise.reject(stopped.signal.aborted ? stopped.signal.reason : error))
      .finally(stopped[Symbol.dispose]);
    const ended: Promise<unknown> = proof.catch(() => {}).then(() => this.running.delete(ended));
    this.running.add(ended);
    return this.#await({ proof, idleTimer });
  }

  async resume(token: string): Promise<Reply> {
    const proof = this.#byToken.get(token);
    if (!proof)
      throw usageError(`There is no proof ${JSON.stringify(token)}. To start one, leave out resume.`);
    return this.#await(proof);
  }

  async #await(started: StartedProof): Promise<Reply> {
    started.idleTimer.refresh();
    const result = await ifReadyInTime(started.proof);
    if (result) return shortenedToFit(result);
    const resume = randomBytes(3).toString("hex");
    this.#byToken.set(resume, started);
    return reply({
      wait: true,
      resume,
      next: `Still running. Make the same call with "resume": "${resume}".`,
    });
  }
}

function shortenedToFit(proof: ChangeProof, bytes = 4096): Reply {
  const shorten = (run?: ProofRun) => run && { ...run, output: tailOf(run.output, bytes) };
  const shortened = reply({
    ...proof,
    reason: proof.reason && ellipsize(proof.reason, bytes),
    files: proof.files?.slice(0, bytes / 32),
    withChange: shorten(proof.withChange),
    withoutChange: shorten(proof.withoutChange),
    notes: proof.notes.slice(0, bytes / 32).map((note) => ellipsize(note, bytes)),
  });
  return fitsReply(shortened) ? shortened : shortenedToFit(proof, bytes / 2);
}
