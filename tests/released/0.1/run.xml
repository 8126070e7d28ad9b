<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="mcpvouch" tests="20" failures="12" errors="0">
    <testsuite name="shop" tests="18" skipped="1" errors="0" failures="11" time="0.005">
        <testcase name="list" classname="shop.list_orders" time="0.001">
            <failure message="SCHEMA-006 list_orders /orders/0/total: expected number, got string" type="SCHEMA-006">error SCHEMA-006 list_orders /orders/0/total: expected number, got string
declared: &quot;type&quot;: &quot;number&quot;
actual: &quot;4.50&quot;
cause: wrong-type
fix: The number is sent as a string, as drivers do with decimals and big integers. Convert it, or declare a string.
test: list
at: mcpvouch.yml:6

error SCHEMA-006 list_orders /orders/1/total: expected number, got string
declared: &quot;type&quot;: &quot;number&quot;
actual: &quot;7&quot;
cause: wrong-type
fix: The number is sent as a string, as drivers do with decimals and big integers. Convert it, or declare a string.
test: list
at: mcpvouch.yml:6</failure>
        </testcase>
        <testcase name="fetch" classname="shop.get_order" time="0.001">
            <failure message="SCHEMA-006 get_order /placedAt: the key `placedAt` is not declared, and the object is closed; the schema has `placed_at`" type="SCHEMA-006">error SCHEMA-006 get_order /placedAt: the key `placedAt` is not declared, and the object is closed; the schema has `placed_at`
declared: &quot;additionalProperties&quot;: false
actual: &quot;today&quot;
cause: key-spelling
fix: Use one naming rule for the schema and for the serialiser.
test: fetch
at: mcpvouch.yml:7

error SCHEMA-006 get_order /placed_at: the required key `placed_at` is missing; the result has `placedAt`
declared: &quot;required&quot;: [&quot;placed_at&quot;]
cause: key-spelling
fix: Use one naming rule for the schema and for the serialiser.
test: fetch
at: mcpvouch.yml:7

error EXPECT-001 get_order /count: `result.structuredContent.count`: `exact` does not hold
expected: {&quot;exact&quot;:3}
actual: 2
test: fetch
at: mcpvouch.yml:10</failure>
        </testcase>
        <testcase name="bad arguments" classname="shop.get_order" time="0.000">
            <failure message="CALL-001 get_order: the tool answered with an error" type="CALL-001">error CALL-001 get_order: the tool answered with an error
server said: unknown order
fix: Mend the tool or the arguments. If the test is meant to get this error, add:
    expect:
      - target: result.isError
        matcher: {exact: true}
test: bad arguments
at: mcpvouch.yml:11

warning INPUT-001 get_order (input) /orderId: the arguments break the `inputSchema`: expected string, got number
declared: &quot;type&quot;: &quot;string&quot;
actual: 7
fix: Correct the test&apos;s `args`, or the `inputSchema` if the tool is meant to take them.
test: bad arguments
at: mcpvouch.yml:11</failure>
        </testcase>
        <testcase name="clock" classname="shop.get_clock" time="0.001">
            <system-out>warning PORT-001 get_clock /now: the string is not a valid `date-time`; the TypeScript clients 1.32.3 and 2.6.0 refuse the result (reproduced)
declared: &quot;format&quot;: &quot;date-time&quot;
actual: &quot;2026-04-02T09:15:30&quot;
cause: format-violation
fix: Send the string in its declared format (a `date-time` needs a zone, as in `2026-04-02T09:15:30Z`), or drop `format`.
test: clock
at: mcpvouch.yml:12

warning PORT-009 get_clock /ticks: the integer lies beyond ±2^53; the TypeScript clients 1.32.3 and 2.6.0 round it (reproduced)
actual: 9007199254740993
cause: big-integer
fix: Send the number as a string, and declare it as one.
test: clock
at: mcpvouch.yml:12

warning PORT-005 get_clock: the schema of `any` is `true`; the TypeScript client 1.32.3 loses the tool list (reproduced)
declared: true
cause: boolean-subschema
fix: Write `{}` for `true`, and `{&quot;not&quot;: {}}` for `false`.
test: clock
at: mcpvouch.yml:12</system-out>
        </testcase>
        <testcase name="stock" classname="shop.get_stock" time="0.001">
            <failure message="SCHEMA-006 get_stock /shelves/0: expected string, got number" type="SCHEMA-006">error SCHEMA-006 get_stock /shelves/0: expected string, got number
declared: &quot;type&quot;: &quot;string&quot;
actual: 1
cause: wrong-type
fix: Convert the value to the declared type, or declare the type that is sent.
test: stock
at: mcpvouch.yml:13

error SCHEMA-006 get_stock /shelves/1: expected string, got number
declared: &quot;type&quot;: &quot;string&quot;
actual: 2
cause: wrong-type
fix: Convert the value to the declared type, or declare the type that is sent.
test: stock
at: mcpvouch.yml:13

error SCHEMA-006 get_stock /shelves/2: expected string, got number
declared: &quot;type&quot;: &quot;string&quot;
actual: 3
cause: wrong-type
fix: Convert the value to the declared type, or declare the type that is sent.
test: stock
at: mcpvouch.yml:13

error SCHEMA-006 get_stock /shelves/3: expected string, got number
declared: &quot;type&quot;: &quot;string&quot;
actual: 4
cause: wrong-type
fix: Convert the value to the declared type, or declare the type that is sent.
test: stock
at: mcpvouch.yml:13

error SCHEMA-006 get_stock /shelves/4: expected string, got number
declared: &quot;type&quot;: &quot;string&quot;
actual: 5
cause: wrong-type
fix: Convert the value to the declared type, or declare the type that is sent.
test: stock
at: mcpvouch.yml:13

error SCHEMA-006 get_stock /shelves/5: expected string, got number
declared: &quot;type&quot;: &quot;string&quot;
actual: 6
cause: wrong-type
fix: Convert the value to the declared type, or declare the type that is sent.
test: stock
at: mcpvouch.yml:13

error SCHEMA-006 get_stock /shelves/6: expected string, got number
declared: &quot;type&quot;: &quot;string&quot;
actual: 7
cause: wrong-type
fix: Convert the value to the declared type, or declare the type that is sent.
test: stock
at: mcpvouch.yml:13

error SCHEMA-006 get_stock /shelves/7: expected string, got number
declared: &quot;type&quot;: &quot;string&quot;
actual: 8
cause: wrong-type
fix: Convert the value to the declared type, or declare the type that is sent.
test: stock
at: mcpvouch.yml:13

error SCHEMA-006 get_stock /shelves/8: expected string, got number
declared: &quot;type&quot;: &quot;string&quot;
actual: 9
cause: wrong-type
fix: Convert the value to the declared type, or declare the type that is sent.
test: stock
at: mcpvouch.yml:13

error SCHEMA-006 get_stock /shelves/9: expected string, got number
declared: &quot;type&quot;: &quot;string&quot;
actual: 10
cause: wrong-type
fix: Convert the value to the declared type, or declare the type that is sent.
test: stock
at: mcpvouch.yml:13

error SCHEMA-006 get_stock /shelves/10: expected string, got number
declared: &quot;type&quot;: &quot;string&quot;
actual: 11
cause: wrong-type
fix: Convert the value to the declared type, or declare the type that is sent.
test: stock
at: mcpvouch.yml:13

error SCHEMA-006 get_stock /shelves/11: expected string, got number
declared: &quot;type&quot;: &quot;string&quot;
actual: 12
cause: wrong-type
fix: Convert the value to the declared type, or declare the type that is sent.
test: stock
at: mcpvouch.yml:13

error SCHEMA-006 get_stock /shelves/12: expected string, got number
declared: &quot;type&quot;: &quot;string&quot;
actual: 13
cause: wrong-type
fix: Convert the value to the declared type, or declare the type that is sent.
test: stock
at: mcpvouch.yml:13

error SCHEMA-006 get_stock /shelves/13: expected string, got number
declared: &quot;type&quot;: &quot;string&quot;
actual: 14
cause: wrong-type
fix: Convert the value to the declared type, or declare the type that is sent.
test: stock
at: mcpvouch.yml:13

error SCHEMA-006 get_stock /shelves/14: expected string, got number
declared: &quot;type&quot;: &quot;string&quot;
actual: 15
cause: wrong-type
fix: Convert the value to the declared type, or declare the type that is sent.
test: stock
at: mcpvouch.yml:13

error SCHEMA-006 get_stock /shelves/15: expected string, got number
declared: &quot;type&quot;: &quot;string&quot;
actual: 16
cause: wrong-type
fix: Convert the value to the declared type, or declare the type that is sent.
test: stock
at: mcpvouch.yml:13

error SCHEMA-006 get_stock /shelves/16: expected string, got number
declared: &quot;type&quot;: &quot;string&quot;
actual: 17
cause: wrong-type
fix: Convert the value to the declared type, or declare the type that is sent.
test: stock
at: mcpvouch.yml:13

error SCHEMA-006 get_stock /shelves/17: expected string, got number
declared: &quot;type&quot;: &quot;string&quot;
actual: 18
cause: wrong-type
fix: Convert the value to the declared type, or declare the type that is sent.
test: stock
at: mcpvouch.yml:13

error SCHEMA-006 get_stock /shelves/18: expected string, got number
declared: &quot;type&quot;: &quot;string&quot;
actual: 19
cause: wrong-type
fix: Convert the value to the declared type, or declare the type that is sent.
test: stock
at: mcpvouch.yml:13

error SCHEMA-006 get_stock /shelves/19: expected string, got number
declared: &quot;type&quot;: &quot;string&quot;
actual: 20
cause: wrong-type
fix: Convert the value to the declared type, or declare the type that is sent.
test: stock
omitted: 2 more like this
at: mcpvouch.yml:13</failure>
        </testcase>
        <testcase name="rate" classname="shop.get_rate" time="0.001">
            <failure message="WIRE-001 get_rate: the reply is not JSON: it holds a bare NaN or Infinity" type="WIRE-001">error WIRE-001 get_rate: the reply is not JSON: it holds a bare NaN or Infinity
actual: ,&quot;id&quot;:7,&quot;result&quot;:{&quot;structuredContent&quot;:{&quot;rate&quot;:NaN}}}
cause: non-finite-number
fix: JSON has no NaN or Infinity. Send a declared null or a string in their place.
test: rate
at: mcpvouch.yml:14</failure>
        </testcase>
        <testcase name="note" classname="shop.get_note" time="0.000">
            <failure message="SCHEMA-006 get_note: the tool declares an `outputSchema`, but the result has no `structuredContent`" type="SCHEMA-006">error SCHEMA-006 get_note: the tool declares an `outputSchema`, but the result has no `structuredContent`
actual: {&quot;content&quot;:[{&quot;type&quot;:&quot;text&quot;,&quot;text&quot;:&quot;signed with ***&quot;}]}
cause: missing-structured-content
fix: Set `structuredContent` on every path that succeeds (`{}` for nothing), mark failures with `isError`, or drop the schema.
test: note
at: mcpvouch.yml:15</failure>
        </testcase>
        <testcase name="misspelt" classname="shop.get_orders" time="0.000">
            <failure message="CALL-001 get_orders: the server lists no tool `get_orders`" type="CALL-001">error CALL-001 get_orders: the server lists no tool `get_orders`
fix: did you mean `get_order`?
test: misspelt
at: mcpvouch.yml:16</failure>
        </testcase>
        <testcase name="about" classname="shop.about" time="0.000"/>
        <testcase name="later" classname="shop.cancel_order" time="0.000">
            <skipped message="not yet"/>
        </testcase>
        <testcase name="SCHEMA-006 get_odd" classname="shop.get_odd" time="0.000">
            <failure message="SCHEMA-006 get_odd: the `outputSchema` is invalid at /required: 1 is not of type &quot;array&quot;" type="SCHEMA-006">error SCHEMA-006 get_odd: the `outputSchema` is invalid at /required: 1 is not of type &quot;array&quot;
declared: 1
cause: invalid-schema
fix: Correct the schema: `required` is a list on the parent, `exclusiveMinimum` is the bound itself, and the number types are `number` and `integer`.
at: mcpvouch.yml:2</failure>
        </testcase>
        <testcase name="BREAK-001 get_coupon" classname="shop.get_coupon" time="0.000">
            <failure message="BREAK-001 get_coupon: the tool is gone" type="BREAK-001">error BREAK-001 get_coupon: the tool is gone
fix: Undo the change, or if it is intended, accept it: `mcpvouch snapshot --output earlier.json`
at: earlier.json:35</failure>
        </testcase>
        <testcase name="BREAK-004 get_order (input) /orderId" classname="shop.get_order" time="0.000">
            <failure message="BREAK-004 get_order (input) /orderId: the argument `orderId` is now required" type="BREAK-004">error BREAK-004 get_order (input) /orderId: the argument `orderId` is now required
old: &quot;required&quot;: []
new: &quot;required&quot;: [&quot;orderId&quot;]
witness: {} (the old schema allows it, the new one refuses it)
fix: Undo the change, or if it is intended, accept it: `mcpvouch snapshot --output earlier.json`
at: earlier.json:72</failure>
        </testcase>
        <testcase name="BREAK-002 list_orders /next" classname="shop.list_orders" time="0.000">
            <failure message="BREAK-002 list_orders /next: the value may now be null" type="BREAK-002">error BREAK-002 list_orders /next: the value may now be null
old: {&quot;type&quot;:&quot;string&quot;}
new: {&quot;type&quot;:[&quot;string&quot;,&quot;null&quot;]}
witness: {&quot;orders&quot;:[],&quot;next&quot;:null} (the new schema allows it, the old one refuses it)
fix: Undo the change, or if it is intended, accept it: `mcpvouch snapshot --output earlier.json`
at: earlier.json:133</failure>
        </testcase>
        <testcase name="BREAK-007" classname="shop.server" time="0.000">
            <system-out>warning BREAK-007 the snapshot is out of date: harmless changes in about
fix: Record the new declarations, so that they are protected too: `mcpvouch snapshot --output earlier.json`
at: earlier.json:1</system-out>
        </testcase>
        <testcase name="WIRE-002" classname="shop.server" time="0.000">
            <system-out>warning WIRE-002 the server wrote text to stdout that is not protocol; the TypeScript client 1.32.3 raises an error for it (reproduced)
server said: listening
cause: stdout-noise
fix: Write logs to stderr.
at: mcpvouch.yml:2</system-out>
        </testcase>
        <testcase name="COVER-001 get_rate" classname="shop.get_rate" time="0.000">
            <system-out>note COVER-001 get_rate: no result was checked: no call succeeded
fix: Add a test in which it succeeds.
at: mcpvouch.yml:2</system-out>
        </testcase>
        <testcase name="COVER-001 cancel_order" classname="shop.cancel_order" time="0.000">
            <system-out>note COVER-001 cancel_order: no result was checked: nothing called it
fix: Add a test for it, or try `mcpvouch check`, which needs none.
at: mcpvouch.yml:2</system-out>
        </testcase>
    </testsuite>
    <testsuite name="mcpvouch" tests="2" skipped="0" errors="0" failures="1" time="0.000">
        <testcase name="COVER-002" classname="mcpvouch.server" time="0.000">
            <failure message="COVER-002 59% of the output schemas was reached, and the floor is 99%" type="COVER-002">error COVER-002 59% of the output schemas was reached, and the floor is 99%
fix: Add tests for what the coverage report lists as not reached, or lower the floor.</failure>
        </testcase>
        <testcase name="IGNORE-001" classname="mcpvouch.server" time="0.000">
            <system-out>warning IGNORE-001 the entry for PORT-003 expired after 2026-01-31
fix: Remove the entry, or move its `until`.
at: mcpvouch.yml:21</system-out>
        </testcase>
    </testsuite>
</testsuites>
