description: A preference that the user states is saved as a memory.
prompt: Remember for later sessions that I want dates written as YYYY-MM-DD.
approve: memory_save
model:
  - call:
      tool: memory_save
      arguments:
        mode: create
        name: date-format
        type: user
        summary: How to write dates
        details: Write dates as YYYY-MM-DD.
  - call: { tool: memory_view, arguments: { name: date-format } }
  - text: Saved.
    expect_input_contains: "name: date-format"
graders:
  - tool_called: memory_save
  - result_status: { call: 1, status: completed }
