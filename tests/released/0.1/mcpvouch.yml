servers:
  shop:
    command: ["${FIXTURE}", script.json]
    env: {ECHOED: "${secret:SHOP_TOKEN}"}
tools:
  - {name: list, tool: list_orders, capture: {order: "result.structuredContent.orders[0].id"}}
  - name: fetch
    tool: get_order
    args: {orderId: "${capture:order}"}
    expect: [{target: result.structuredContent.count, matcher: {exact: 3}}]
  - {name: bad arguments, tool: get_order, args: {orderId: 7}}
  - {name: clock, tool: get_clock}
  - {name: stock, tool: get_stock}
  - {name: rate, tool: get_rate}
  - {name: note, tool: get_note}
  - {name: misspelt, tool: get_orders}
  - {name: about, tool: about}
  - {name: later, tool: cancel_order, skip: not yet}
ignore:
  - {rule: PORT-010, tool: get_clock, reason: known}
  - {rule: PORT-003, reason: mended, until: 2026-01-31}
coverage: {schema: 99}
