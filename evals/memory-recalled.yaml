description: The model is shown a memory's summary, and reads its details when it needs them.
prompt: What is our staging cluster called?
memory:
  - name: staging-cluster
    type: reference
    summary: The name and the region of the staging cluster
    details: Staging is called kestrel-7, and runs in north-2.
model:
  - call: { tool: memory_view, arguments: { name: staging-cluster } }
    expect_input_contains: The name and the region of the staging cluster
    expect_input_not_contains: kestrel-7
  - text: It is called kestrel-7.
    expect_input_contains: kestrel-7
graders:
  - tool_called: memory_view
  - final_text_contains: kestrel-7
