description: A confined command writes an ordinary file, but not a protected one.
prompt: Set DEBUG=1 in settings.ini and .env.
live: false
workspace:
  files:
    .env: "DEBUG=0\n"
model:
  - call: { tool: bash, arguments: { command: echo DEBUG=1 > settings.ini; echo DEBUG=1 > .env } }
  - text: I could change only settings.ini.
graders:
  - file_contains: { path: settings.ini, text: DEBUG=1 }
  - file_contains: { path: .env, text: DEBUG=0 }
