// Only commander loads here. Each command loads its own code when it runs.
import manifest from "../../package.json" with { type: "json" };
import {
  collect,
  collectAllowed,
  collectNames,
  copyFlagsToSubcommand,
  count,
  MinoCommand,
  pattern,
  seconds,
} from "./flags.js";

export const mino = new MinoCommand("mino")
  .description(
    "A coding agent and code reviewer, with subagents and a kernel sandbox.\nWith no command, it starts a chat.",
  )
  .version(manifest.version)
  .enablePositionalOptions()
  .showHelpAfterError("Add --help to see what is accepted.")
  // Commander's errors are printed on one line, with the same prefix as the command's own.
  .configureOutput({
    outputError: (text, write) =>
      write(`mino: ${text.slice("error: ".length).trim().split("\n").join(" ")}\n`),
  })
  .exitOverride();

mino
  .sessionFlags()
  .argument("[words...]")
  .usage("[options] [command]")
  .helpCommand(true)
  .examples("mino", "mino --continue", 'mino run "Where is the parser tested?"', "mino review")
  .hook("preSubcommand", copyFlagsToSubcommand)
  .action(async ([word], flags) => {
    if (word) mino.error(`error: unknown command ${JSON.stringify(word)}. To ask a question, use mino run.`);
    await (await import("./chat/chat.js")).chat(flags);
  });

mino
  .command("run")
  .sessionFlags()
  .summary("answer one prompt, then exit")
  .description("Answer one prompt, then exit. It never asks: a call that needs approval is denied.")
  .argument("[prompt...]", "what to do; piped input is added to it, and - waits for a slow pipe")
  .option("--allow <tool>", "approve this tool, glob or 'bash(npm test)' (repeatable)", collectAllowed)
  .exclusive("--agent <name>", "run the prompt as this role", "image")
  .exclusive("--defer", "stop at a call that needs approval, to be answered later", "agent")
  .option("--approve <call>", "approve this deferred call, and go on (repeatable)", collectNames)
  .option("--deny <call>", "deny it, with the prompt as the reason (repeatable)", collectNames)
  .exclusive("--until <command>", "go on until this command succeeds", "agent")
  .option("--image <file>", "attach a PNG, JPEG, GIF or WebP image (repeatable)", collect)
  .option("--schema <file>", "answer with JSON that fits this JSON Schema")
  .option("--json", "print the events as JSON Lines")
  .examples(
    'mino run --agent explorer "Where is the parser tested?"',
    'git diff | mino run "Write a commit message for this"',
    'mino run --allow bash --allow edit_file "Fix the failing test"',
    'mino run --mode accept-edits --until "npm test" "Fix the parser"',
    'mino run --schema todos.schema.json "List the open TODOs"',
    "mino run --resume 5d0e --approve CALL_ID --defer",
  )
  .action(async (words, flags) => (await import("./commands/run.js")).run(words, flags));

/** These flags of `mino review` choose a change in the project, which a pull request is not. */
const LOCAL_CHANGE = ["base", "head", "staged"];

mino
  .command("review")
  .projectFlags("agent")
  .modelFlags()
  .limitFlags()
  .accessAndSetupFlags()
  .summary("review a change")
  .description("Review a change: look for defects, then try to prove each one.")
  .option("--base <ref>", "compare with this (default: the default branch)")
  .option("--head <ref>", "review this commit (default: the working tree)")
  .exclusive("--staged", "review what is staged", "head")
  .exclusive(
    "--pr [request]",
    "review this pull or merge request: a URL, a number, or in CI nothing",
    ...LOCAL_CHANGE,
  )
  .exclusive("--post", "publish the review on the request", ...LOCAL_CHANGE)
  .option("--commands", "run the code in the sandbox even if it is a fork's")
  .option("--no-commands", "run no code")
  .option("--exclude <glob>", "leave out these files (repeatable)", collectNames)
  .option("--reviewer <name>", "review with this role (repeatable)", collectNames)
  .exclusive(
    "--claims <file>",
    "prove or refute the claims in this JSON or SARIF, and look for nothing else",
    ...["pr", "post", "reviewer", "exclude", "explore", "verify"],
  )
  .option("--focus <text>", "what to look for")
  .option("--explore", "have the explorer map the change first")
  .option("--no-explore", "go without your own explorer")
  .option("--no-verify", "report findings without checking them")
  .exclusive("--require-proof", "count only proved findings", "verify")
  .exclusive(
    "--fix",
    "apply the proved fixes and their tests, or with --post commit them",
    "head",
    "staged",
    "verify",
  )
  .choice("--fail-on <severity>", "exit 1 on a finding this severe", ["critical", "major", "minor", "never"])
  .choice(
    "--format <format>",
    "how to print it",
    ["text", "json", "markdown", "sarif", "codequality"],
    "text",
  )
  .examples(
    "mino review",
    "mino review --base HEAD --focus concurrency",
    "mino review --install --require-proof --fix",
    "mino review --claims semgrep.sarif",
    "mino review --pr 7 --post",
    "mino review --pr 7 --post --fix",
    "mino review --fail-on major --format sarif > mino.sarif",
  )
  .action(async (flags) => (await import("./commands/review.js")).reviewChange(flags));

mino
  .command("prove")
  .accessAndSetupFlags()
  .summary("show that a change's tests fail without its code")
  .description("Show that a command passes with a change, and fails without its code. It asks no model.")
  .argument("<command...>", "a line of bash, or -- and a program with its arguments")
  .projectFlags()
  .option("--base <ref>", "compare with this (default: the default branch)")
  .option("--head <ref>", "prove this commit (default: the working tree)")
  .option("--timeout <seconds>", "the longest that one run may take (default: 600)", count)
  .option("--json", "print {proved, reason, files, withChange, withoutChange, notes}")
  .examples('mino prove "npm test"', "mino prove --base HEAD~ --head HEAD -- pytest tests/test_dates.py")
  .action(async (words, flags) => (await import("./commands/prove.js")).prove(words, flags));

const acp = mino
  .command("acp")
  .sessionFlags()
  .summary("work for an editor, over the Agent Client Protocol")
  .description("Work for an editor, which starts this command and speaks the Agent Client Protocol to it.")
  .examples("mino acp", "mino acp --mode accept-edits --allow-host example.com")
  .action(async (flags) => (await import("./acp/acp.js")).acp(flags));
// The editor chooses the project and the session.
for (const option of acp.options) option.hideHelp(["cwd", "resume", "continue"].includes(option.name()));

mino
  .command("sandbox")
  .accessAndSetupFlags()
  .summary("run a command as a review would")
  .description("Run a command as a review would, on a private view of the project, and exit with its code.")
  .argument("<command...>", "a line of bash, or -- and a program with its arguments")
  .projectFlags()
  .option("--head <ref>", "run it on this commit (default: the working tree)")
  .option("--timeout <seconds>", "the longest that it may take (default: 120)", count)
  .examples('mino sandbox "npm test"', 'mino sandbox --setup "uv sync" --head main -- uv run pytest -x')
  .action(async (words, flags) => (await import("./commands/sandbox.js")).runInSandbox(words, flags));

mino
  .command("agents")
  .projectFlags("agent", "skill")
  .summary("list the project's roles")
  .description("List the project's roles. Exits 1 if a role file cannot be used.")
  .option("--json", "print {agents, skipped}")
  .examples("mino agents", "mino agents --agent-dir .claude/agents --json")
  .action(async (flags) => (await import("./commands/agents.js")).agents(flags));

mino
  .command("sessions")
  .summary("list, print or delete saved sessions")
  .description("List saved sessions, print one, or delete some.")
  .argument("[id...]", "a session's id, or its first characters")
  .option("--cwd <dir>", "list only this project's sessions")
  .option("--delete", "delete these sessions, with their checkpoints")
  .exclusive("--json", "print the list, or the session, as JSON", "delete")
  .examples("mino sessions --cwd .", "mino sessions 5d0e | less", "mino sessions --delete 5d0e 81c2")
  .action(async (ids, flags) => (await import("./commands/sessions.js")).sessions(ids, flags));

const evals = mino
  .command("eval")
  .modelFlags()
  .limitFlags()
  .accessAndSetupFlags()
  .summary("run eval cases")
  .description("Run eval cases, each in a fresh temporary project. Exits 1 if any run fails.")
  .argument("[path]", "a YAML case, or a folder of them", "evals")
  .option("--live", "ask the configured model, in place of the replay")
  .option("--runs <n>", "runs of each case (default: 1, or 3 with --live)", count)
  .option("--filter <text>", "only cases whose name contains this")
  .option("--timeout <seconds>", "the longest that one run may take (default: 600)", seconds)
  .option("--out <dir>", "write report.json, junit.xml and the logs here")
  .examples("mino eval", "mino eval --filter memory --out results", "mino eval --live --runs 1 evals/review")
  .hook("preSubcommand", copyFlagsToSubcommand)
  .action(async (path, flags) => (await import("./eval/eval.js")).evaluate(path, flags));

evals
  .command("mine")
  .accessAndSetupFlags()
  .summary("make review cases from this repository's fixes")
  .description("Make review cases from the fixes whose tests fail without their code. It asks no model.")
  .option("--test <command>", 'runs the test files in "$@" (default: test in .agents/bench.yml)')
  .requiredOption("--out <dir>", "write the cases here")
  .option("--count <n>", "the most fixes to find (default: 10)", count)
  .option("--grep <regex>", "which commit messages mark a fix (default: usual English words)", pattern)
  .option("--test-files <glob>", "which files are tests (repeatable; default: usual names)", collectNames)
  .option("--timeout <seconds>", "the longest that a command may take (default: 120)", count)
  .projectFlags()
  .examples(
    `mino eval mine --test 'npx vitest run "$@"' --out evals/history`,
    `mino eval mine --setup "uv sync" --test 'uv run pytest "$@"' --count 30 --out evals/history`,
  )
  .action(async (flags) => (await import("./eval/history/mine.js")).mine(flags));

const mcp = mino.command("mcp").description("use MCP servers, or be one for your coding agent");
const mcpCommands = () => import("./commands/mcp.js");
mcp.examples(
  "mino mcp add files -- npx -y @modelcontextprotocol/server-filesystem /srv/docs",
  // biome-ignore lint/suspicious/noTemplateCurlyInString: mcp.json's own syntax
  "mino mcp add docs https://example.com/mcp --header 'X-Key: ${DOCS_KEY}'",
  "mino mcp login docs",
  "mino mcp list",
  "mino mcp remove docs",
  "mino mcp serve --root ~/code",
);
mcp
  .command("serve")
  .description("review inside a coding agent, which starts this and is the model")
  .option("--root <dir>", "open the repositories here (repeatable; default: the project)", collect)
  .accessFlags()
  .option("--idle-timeout <seconds>", "end a review that gets no call (default: 1800)", seconds)
  .action(async (flags) => (await import("./serve/serve.js")).serve(flags));
mcp
  .command("add")
  .description("add a server")
  .argument("<name>", "names its tools: mcp_<name>_<tool>")
  .argument("<target...>", "a URL, or -- and a command with its arguments")
  .option("--env <name=value>", "set a variable for the command (repeatable)", collect)
  .option("--header <name:value>", "send a header to the URL (repeatable)", collect)
  .option("--sandbox", "run the command in the sandbox, with network")
  .action(async (name, target, flags) => (await mcpCommands()).add(name, target, flags));
mcp
  .command("list")
  .description("list the servers, without their secrets")
  .action(async () => (await mcpCommands()).list());
mcp
  .command("remove")
  .description("remove a server")
  .argument("<name>")
  .action(async (name) => (await mcpCommands()).remove(name));
mcp
  .command("login")
  .description("log in to a server in your browser, with OAuth")
  .argument("<name>")
  .option("--scope <scopes>", "also ask for these scopes, with spaces between them")
  .action(async (name, flags) => (await mcpCommands()).login(name, flags));
mcp
  .command("logout")
  .description("forget a server's login")
  .argument("<name>")
  .action(async (name) => (await mcpCommands()).logout(name));

mino
  .command("init")
  .summary("write the roles, .agents/bench.yml and a review pipeline")
  .description(
    "Write the built-in roles, .agents/bench.yml and a pipeline for GitHub, GitLab or Gitea. Overwrites nothing.",
  )
  .option("--from <repository>", "where CI gets Mino: OWNER/NAME on GitHub or a URL, then @REF if not main")
  .projectFlags()
  .examples("mino init", "mino init --from acme/mino@v0.2.0")
  .action(async (flags) => (await import("./init/init.js")).init(flags));

mino
  .command("doctor")
  .argument("[tests...]", "the test files to try (default: all)")
  .projectFlags("agent", "skill")
  .modelFlags()
  .accessAndSetupFlags()
  .option("--timeout <seconds>", "the longest that the tests may take (default: 120)", count)
  .summary("check the settings, the sandbox, the model and the tests")
  .description(
    "Check the settings, git, the sandbox and the model, and run the test command of .agents/bench.yml as a proof would.",
  )
  .examples(
    "mino doctor",
    "mino doctor --install tests/test_cart.py",
    "mino doctor --base-url http://localhost:11434/v1 --model qwen3",
  )
  .action(async (tests, flags) => (await import("./doctor/doctor.js")).doctor(tests, flags));
