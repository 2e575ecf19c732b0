import type { Callbacks } from "../../util/callbacks.js";
import { paragraphs } from "../../util/text.js";
import { Meter } from "../agent/meter.js";
import type { Agent, Scope } from "../agent/turn.js";
import { Turn } from "../agent/turn.js";
import { readMemoryIndex } from "../catalog/memory.js";
import { rolesSection, skillsSection } from "../catalog/sections.js";
import type { SessionEvent } from "../core/events.js";
import { Background } from "../subagents/background.js";
import { backgroundTools } from "../subagents/background-tools.js";
import { spawnTool } from "../subagents/spawn-tool.js";
import type { Team } from "../subagents/team.js";
import type { AgentTool } from "../tools/agent-tool.js";
import { type Catalogs, reportSkipped } from "./catalogs.js";
import type { Settings } from "./options.js";
import type { Reader } from "./stream.js";
import type { Toolbox } from "./toolbox.js";

export interface Parts {
  settings: Settings;
  team: Team;
  catalogs: Catalogs;
  toolbox: Toolbox;
  callbacks: Callbacks;
  emit(event: SessionEvent): void;
}

/** The session's own agent, and what each of its turns and batches is given. */
export class Parent {
  readonly background?: Background;
  readonly #agent: Agent;
  readonly #budget: Meter;
  readonly #reported = new Set<string>();

  constructor(
    private readonly parts: Parts,
    lifetime: AbortSignal,
  ) {
    const { settings, team, toolbox, emit } = parts;
    const { model, workspace, gate, limits, store, roles, skills } = team;
    const instructions = paragraphs(
      team.instructions,
      toolbox.allows("skill_view") && skillsSection(skills.root, skills.entries),
      toolbox.allows("spawn_agent") && rolesSection(roles.root, roles.entries),
    );
    this.#agent = { id: store.id, model, instructions, log: store.log, workspace, gate, limits, drift: 0 };
    this.#budget = new Meter(undefined, limits.tokens);
    if (settings.background)
      this.background = new Background(team, { signal: lifetime, meter: this.#budget, emit });
  }

  scope(signal: AbortSignal, reader?: Reader): Scope {
    const { emit } = this.parts;
    const scope = { signal, meter: new Meter(this.#budget), preface: [], emit };
    if (!reader) return scope;
    return {
      ...scope,
      emit(event) {
        emit(event);
        reader.emit(event);
      },
      pace: () => reader.caughtUp(signal),
    };
  }

  turn(scope: Scope, answerTool?: AgentTool): Turn {
    const { team, toolbox } = this.parts;
    const { background } = this;
    const delegating = [
      spawnTool(team, scope, background),
      ...(background ? backgroundTools(background) : []),
    ];
    const tools = toolbox.tools.concat(
      delegating.filter(({ name }) => toolbox.allows(name)),
      answerTool ?? [],
    );
    return new Turn(this.#agent, scope, tools);
  }

  /** Puts the memory index, as it is now, before the scope's requests. */
  async recall(scope: Scope): Promise<void> {
    const { settings } = this.parts;
    if (!settings.memory) return;
    const { text, skipped } = await readMemoryIndex(settings.home);
    reportSkipped(
      skipped.filter(({ path }) => !this.#reported.has(path)),
      (message) => scope.emit({ type: "notice", message }),
    );
    for (const { path } of skipped) this.#reported.add(path);
    if (text) scope.preface = [{ role: "user", text }];
  }

  forgetTokenCount(): void {
    this.#agent.drift = 0;
  }
}
