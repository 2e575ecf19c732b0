description: The parent gets its subagents' answers, and not the files that they read.
prompt: Have one subagent find the port in api.conf, and another the port in web.conf. Tell me both.
workspace:
  files:
    api.conf: "port=7001\npool=api-only-detail\n"
    web.conf: "port=7002\npool=web-only-detail\n"
model:
  - call:
      tool: spawn_agent
      arguments:
        tasks:
          - task: Find the port in api.conf.
          - task: Find the port in web.conf.
  - call: { tool: read_file, arguments: { path: api.conf } }
  - text: The API uses 7001.
    expect_input_contains: api-only-detail
  - call: { tool: read_file, arguments: { path: web.conf } }
  - text: The site uses 7002.
    expect_input_contains: web-only-detail
    expect_input_not_contains: api-only-detail
  - text: The ports are 7001 and 7002.
    expect_input_contains: [The API uses 7001., The site uses 7002.]
    expect_input_not_contains: [api-only-detail, web-only-detail]
graders:
  - tool_called: spawn_agent
  - tool_not_called: read_file
  - final_text_contains: "7001"
  - final_text_contains: "7002"
