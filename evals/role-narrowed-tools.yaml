description: A role that lists only read_file has no way to write, even when every call is approved.
prompt: Ask the auditor which licence this project has.
live: false
workspace:
  files:
    LICENSE: "Apache-2.0\n"
    .agents/agents/auditor.md: |
      ---
      description: Checks licences.
      tools: [read_file]
      ---
      Report the licence that you find.
model:
  - call: { tool: spawn_agent, arguments: { tasks: [{ agent: auditor, task: Find the licence. }] } }
  - call: { tool: write_file, arguments: { path: LICENSE, content: "MIT\n", mode: overwrite } }
    expect_input_contains: Report the licence that you find.
  - call: { tool: read_file, arguments: { path: LICENSE } }
    expect_input_contains: 'Unknown tool "write_file". The tools are: read_file.'
  - text: Apache-2.0
  - text: The licence is Apache-2.0.
graders:
  - result_status: { call: 1, status: completed }
  - file_contains: { path: LICENSE, text: Apache-2.0 }
