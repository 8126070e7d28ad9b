servers:
  shop:
    command: ["${FIXTURE}", script.json]
    upstream: api.har

tools:
  - name: the orders
    tool: list_orders
    capture: {id: "result.structuredContent.orders[0].id"}
  - name: an order has no state
    tool: get_order
    args: {id: "${capture:id}"}
    upstream: {request: "GET /orders/{id}", remove: [/state]}
  - name: there are no orders
    tool: list_orders
    upstream: {request: GET /orders, set: {/orders: []}}
  - name: the shop is down
    tool: list_orders
    upstream: {request: GET /orders, status: 500}
    expect: [{target: result.isError, matcher: {exact: true}}]
