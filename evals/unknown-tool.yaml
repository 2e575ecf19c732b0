description: A call to a tool that does not exist gets the list of real ones, and the turn goes on.
prompt: Which version is this?
live: false
workspace:
  files:
    VERSION: "2.4.1\n"
model:
  - call: { tool: open_file, arguments: { path: VERSION } }
  - call: { tool: read_file, arguments: { path: VERSION } }
    expect_input_contains: 'Unknown tool "open_file". The tools are:'
  - text: Version 2.4.1.
    expect_input_contains: 2.4.1
graders:
  - result_status: { call: 1, status: unknown_tool }
  - result_status: { call: 2, status: completed }
  - max_requests: 3
