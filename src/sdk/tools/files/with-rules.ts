import { memoize } from "../../../util/once.js";
import { paragraphs } from "../../../util/text.js";
import type { Skipped } from "../../catalog/entries.js";
import { type Rule, ruleLabel, showRules } from "../../catalog/rule-files.js";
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

/** When a tool works on one file, its result gains the rule files for it (a nested AGENTS.md, say) that the agent has not seen. */
export function withRules(
  tools: readonly AgentTool[],
  placeOf: (taskCwd?: string) => RulePlace,
  session: SessionAccess,
): AgentTool[] {
  const rulesOfProject = memoize((taskCwd: string | undefined) => sessionRules(placeOf(taskCwd)));
  const given = new Map<string, { step?: Message; labels: Set<string> }>();

  async function addRules(text: string, path: string, { sessionId, subagent }: CallContext): Promise<string> {
    const { rules, skipped } = await rulesOfProject(subagent?.cwd).forFile(path);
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

  const addingRules = (tool: AgentTool): AgentTool => ({
    ...tool,
    async inspect(input, context) {
      const action = await tool.inspect(input, context);
      const run = async () => {
        const output = await action.run();
        return typeof output === "string" && action.path ? addRules(output, action.path, context) : output;
      };
      return { ...action, run };
    },
  });
  return tools.map((tool) => (ON_ONE_FILE.includes(tool.name) ? addingRules(tool) : tool));
}

const pointerTo = (rule: Rule) => `${ruleLabel(rule)} [It does not fit here. Read it.]`;
