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

tools:
  - name: list_orders
    tool: list_orders
    capture:
      orderId: result.structuredContent.orders[0].id

  - name: get_clock
    tool: get_clock

  - name: get_stock
    tool: get_stock

  - name: get_note
    tool: get_note

  - name: get_order
    tool: get_order
    args:
      orderId: ${capture:orderId}

  # These tools gave no result. Fill in the arguments, and remove `skip`.
  - name: get_rate
    tool: get_rate
    skip: no generated call succeeded

  - name: get_odd
    tool: get_odd
    skip: no generated call succeeded

  - name: cancel_order
    tool: cancel_order
    skip: it is not marked read-only, so it was not called
