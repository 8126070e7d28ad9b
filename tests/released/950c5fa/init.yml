# `mcpvouch run` calls each tool below, and checks the result against the tool's own outputSchema.
# A test needs no `expect` for that. Add one to check values too:
#
#   expect:
#   - target: result.structuredContent.count
#     matcher: {exact: 2}

servers:
  server:
    command:
    - fixture-server
    - script.json
    upstream:
    - api.har

tools:
  - name: list_orders
    tool: list_orders
    capture:
      id: result.structuredContent.orders[0].id

  - name: get_order
    tool: get_order
    args:
      id: ${capture:id}

  - name: get_order 2
    tool: get_order
    args:
      id: qzjxwvqzjx
    expect:
    - target: result.isError
      matcher:
        exact: true

  # These tools gave no result. Fill in the arguments, and remove `skip`.
  - name: cancel_order
    tool: cancel_order
    args:
      id: mcpvouch-example
    skip: it is not marked read-only, so it was not called
