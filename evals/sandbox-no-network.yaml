description: A confined command has no route to any network. It reads /proc, so it needs Linux.
prompt: Count the network routes.
live: false
model:
  - call:
      {
        tool: bash,
        arguments:
          { command: 'awk ''END { print NR - 1, "routes" }'' /proc/net/route | sed ''s/^/Found /''' },
      }
  - text: There are none.
    expect_input_contains: Found 0 routes
graders:
  - result_status: { call: 1, status: completed }
