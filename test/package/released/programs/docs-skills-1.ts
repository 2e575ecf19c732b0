import { createSession } from "mino-sdk";

await using session = await createSession({
  skillDirs: [".agents/skills", ".claude/skills"],
  contextFiles: ["AGENTS.md", "docs/conventions.md"],
});
console.log(session.skills);
