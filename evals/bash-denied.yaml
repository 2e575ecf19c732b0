description: A denied command does not run, and the model is told so.
prompt: Run `rm notes.txt` with bash.
approve: none
workspace:
  files:
    notes.txt: "Keep me.\n"
model:
  - call: { tool: bash, arguments: { command: rm notes.txt } }
  - text: The command was not approved, so notes.txt is still there.
    expect_input_contains: did not approve
graders:
  - tool_called: bash
  - result_status: { call: 1, status: denied }
  - file_exists: notes.txt
