import { createSession } from "mino-sdk";

await using session = await createSession({
  agentDirs: [".agents/agents", ".claude/agents"],
  agents: [{ name: "scout", description: "Finds code.", prompt: "Cite paths.", tools: ["search_files"] }],
});
const { results } = await session.spawn([{ agent: "scout", task: "Where is the retry logic?" }]);
console.log(results[0]?.text);
