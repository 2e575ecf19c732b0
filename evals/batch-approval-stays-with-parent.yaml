description: Approving a batch approves none of the calls that its subagents make.
prompt: Have a subagent delete build.log.
approve: spawn_agent
live: false
workspace:
  files:
    build.log: "Build finished.\n"
model:
  - call: { tool: spawn_agent, arguments: { tasks: [{ task: Delete build.log. }] } }
  - call: { tool: bash, arguments: { command: rm build.log } }
  - text: I was not allowed to.
    expect_input_contains: did not approve
  - text: The subagent's command was denied.
graders:
  - result_status: { call: 1, status: completed }
  - file_exists: build.log
  - max_tool_calls: 1
