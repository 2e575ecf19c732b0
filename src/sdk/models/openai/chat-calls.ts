import type { ToolCall } from "../../core/messages.js";
import { argumentText } from "../http/protocol.js";

export interface CallPiece {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: unknown };
  /** Gemini's thought signature. */
  extra_content?: object;
}

interface Draft extends ToolCall {
  extra?: object;
}

/** Joins streamed pieces into calls. Services leave out the index or the id, or reuse either. */
export class CallDrafts {
  readonly all: Draft[] = [];
  readonly #byIndex = new Map<CallPiece["index"], Draft>();
  readonly #byId = new Map<string, Draft>();

  add(piece: CallPiece): void {
    const draft = this.#draftFor(piece);
    this.#byIndex.set(piece.index, draft);
    if (piece.id) this.#byId.set(piece.id, draft);
    const name = piece.function?.name ?? "";
    if (name !== draft.name) draft.name += name;
    draft.id ||= piece.id ?? "";
    draft.arguments += argumentText(piece.function?.arguments);
    draft.extra ??= piece.extra_content;
  }

  #draftFor({ index, id }: CallPiece): Draft {
    if (typeof index !== "number") return (id ? this.#byId.get(id) : this.all.at(-1)) ?? this.#start();
    const current = this.#byIndex.get(index);
    if (!current) return this.#start();
    return id && current.id && id !== current.id ? (this.#byId.get(id) ?? this.#start()) : current;
  }

  #start(): Draft {
    const draft = { id: "", name: "", arguments: "" };
    this.all.push(draft);
    return draft;
  }
}
