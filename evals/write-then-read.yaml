description: A file that the agent writes is on disk, and can be read back.
prompt: Create docs/port.txt with the text 8421. Then read it back and tell me what it says.
approve: write_file
model:
  - call: { tool: write_file, arguments: { path: docs/port.txt, content: "8421\n", mode: create } }
  - call: { tool: read_file, arguments: { path: docs/port.txt } }
  - text: It says 8421.
graders:
  - tool_order: [write_file, read_file]
  - result_status: { call: 2, status: completed }
  - file_contains: { path: docs/port.txt, text: "8421" }
  - final_text_contains: "8421"
