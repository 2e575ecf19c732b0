import type { Checkpoints } from "../checkout/checkpoints.js";
import { MinoError } from "../core/errors.js";
import type { Workspace } from "../workspace/workspace.js";

/** A session's checkpoints, which are loaded on first use, and only if the session has that option. */
export class Changes {
  #loading?: Promise<Checkpoints>;

  constructor(
    private readonly workspace: Workspace,
    private readonly sessionId: string,
    private readonly enabled: boolean,
  ) {}

  async checkpoints(): Promise<Checkpoints> {
    if (!this.enabled)
      throw new MinoError("invalid_options", "diff() and undo() need a session with the option checkpoints.");
    this.#loading ??= import("../checkout/checkpoints.js").then(
      ({ Checkpoints }) => new Checkpoints(this.workspace, this.sessionId),
    );
    return this.#loading;
  }

  async beforeChange(signal: AbortSignal): Promise<void> {
    if (this.enabled) await (await this.checkpoints()).beforeChange(signal);
  }

  async endTurn(): Promise<void> {
    await (await this.#loading)?.endTurn();
  }

  async close(): Promise<void> {
    await (await this.#loading)?.[Symbol.asyncDispose]();
  }
}
