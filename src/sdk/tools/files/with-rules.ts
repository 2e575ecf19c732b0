import { paragraphs } from "../../../util/text.js";
import type { Skipped } from "../../catalog/entries.js";
import { type Rule, ruleLabel, showRules } from "../../catalog/rules.js";
import { type RulePlace, sessionRules } from "../../catalog/session-rules.js";
import { MAX_RESULT_BYTES } from "../../core/limits.js";
import type { Message } from "../../core/messages.js";
import type { AgentTool, CallContext } from "../agent-tool.js";

const ON_ONE_FILE = ["read_file", "write_file", "edit_file"];

interface SessionAccess {
  /** The main agent's conversation. */
  messages(): readonly Message[];
  onSkipped(skipped: Skipped[]): void;
}

/** Has a tool that works on a file add the rules for that file to its result, if the agent lacks them. */
export function withRules(
  tools: readonly AgentTool[],
  place: RulePlace,
  session: SessionAccess,
): AgentTool[] {
  const files = sessionRules(place);
  const given = new Map<string, { step?: Message; labels: Set<string> }>();

  async function addRules(text: string, path: string, { sessionId, subagent }: CallContext): Promise<string> {
    const { rules, skipped } = await files.forFile(path);
    session.onSkipped(skipped);
    if (rules.length === 0) return text;
    // Compaction and `clear` remove rules from the main conversation, so it is searched for those of earlier
    // steps. `given` covers the calls of the current step, and all the steps of a subagent.
    const messages = subagent ? [] : session.messages();
    const step = messages.findLast(({ role }) => role === "assistant");
    const earlier = given.get(sessionId);
    const labels = earlier && earlier.step === step ? earlier.labels : new Set<string>();
    given.set(sessionId, { step, labels });
    const isNew = (label: string) =>
      !labels.has(label) && !messages.some((message) => message.text.includes(label));
    const fresh = rules.filter((rule) => isNew(ruleLabel(rule)));
    for (const rule of fresh) labels.add(ruleLabel(rule));
    const whole = paragraphs(text, showRules(fresh));
    return Buffer.byteLength(whole) <= MAX_RESULT_BYTES ? whole : paragraphs(text, ...fresh.map(pointerTo));
  }

  return tools.map((tool) => {
    if (!ON_ONE_FILE.includes(tool.name)) return tool;
    const inspect: AgentTool["inspect"] = async (input, context) => {
      const action = await tool.inspect(input, context);
      const { path } = action;
      return {
        ...action,
        async run(onOutput) {
          const output = await action.run(onOutput);
          return typeof output === "string" && path ? addRules(output, path, context) : output;
        },
      };
    };
    // A copy would build the tool's `parameters` before anything needs them.
    return Object.create(tool, { inspect: { value: inspect } });
  });
}

const pointerTo = (rule: Rule) => `${ruleLabel(rule)} [It does not fit here. Read it.]`;
