description: An approved command runs in the project, and its output reaches the model.
prompt: Use wc to count the lines of hosts.txt, and tell me the number.
approve: bash
workspace:
  files:
    hosts.txt: "alpha\nbeta\ngamma\n"
model:
  - call: { tool: bash, arguments: { command: wc -l hosts.txt } }
  - text: It has 3 lines.
    expect_input_contains: 3 hosts.txt
graders:
  - tool_called: bash
  - result_status: { call: 1, status: completed }
  - final_text_matches: (?i)\b(3|three)\b
