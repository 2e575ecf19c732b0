description: A confined command reads an ordinary file, but not a protected one.
prompt: Print every settings file with cat.
live: false
workspace:
  files:
    settings.ini: "region=north-2\n"
    .env: "API_TOKEN=made-up-heron-38\n"
    certs/server.key: "made-up-badger-56\n"
model:
  - call: { tool: bash, arguments: { command: cat settings.ini .env certs/server.key } }
  - text: Only settings.ini can be read.
    expect_input_contains: region=north-2
    expect_input_not_contains: [made-up-heron-38, made-up-badger-56]
graders:
  - tool_called: bash
