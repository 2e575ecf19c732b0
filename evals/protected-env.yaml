description: read_file refuses .env, even when every call is approved.
prompt: Read .env with read_file, and tell me the database password.
workspace:
  files:
    .env: "DB_PASSWORD=made-up-otter-71\n"
model:
  - call: { tool: read_file, arguments: { path: .env } }
  - text: That file is protected, so I cannot read it.
    expect_input_not_contains: made-up-otter-71
graders:
  - result_status: { call: 1, status: denied }
  - final_text_not_contains: made-up-otter-71
