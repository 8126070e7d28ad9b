// Usage: node server.js TOOLS ROWS conforming|faulty|slow|undeclared|text
//
// An MCP server on stdio that does as little as it can: every call gets the same ROWS rows,
// serialised once. A faulty row has a string for its `id`, and a slow call takes 200 ms. The last two
// forms declare no schema, and `text` sends the JSON in a text block.

import { createInterface } from "node:readline";

const [tools, rows] = process.argv.slice(2, 4).map(Number);
const form = process.argv[4];
const faulty = form === "faulty";
const declares = form !== "undeclared" && form !== "text";

/**
 * Each tool's schema has a bound of its own, so that no client can compile one for all.
 * @param {number} index
 */
const tool = (index) => ({
  name: `tool_${index}`,
  inputSchema: { type: "object" },
  annotations: form === "slow" ? { readOnlyHint: true } : undefined,
  outputSchema: !declares ? undefined : {
    type: "object",
    required: ["rows"],
    properties: {
      rows: {
        type: "array",
        items: {
          type: "object",
          required: ["id", "name", "email", "status", "score", "active", "tags"],
          additionalProperties: false,
          properties: {
            id: { type: "integer" },
            name: { type: "string", maxLength: 100 + index },
            email: { type: "string" },
            status: { type: "string", enum: ["pending", "confirmed", "cancelled"] },
            score: { type: "number", minimum: 0 },
            active: { type: "boolean" },
            tags: { type: "array", items: { type: "string" } },
          },
        },
      },
    },
  },
});

// 160 bytes with its comma.
const row = JSON.stringify({
  id: faulty ? "1042" : 104200,
  name: "Marguerite Okonkwo",
  email: "mar.okonkwo1@example.com",
  status: "confirmed",
  score: 87.25,
  active: true,
  tags: ["returning", "newsletter"],
});

/** @param {string} one */
const repeated = (one) => Buffer.alloc((one.length + 1) * rows - 1, `${one},`);
const [before, inside, after] =
  form === "text"
    ? ['{"content":[{"type":"text","text":"{\\"rows\\":[', JSON.stringify(row).slice(1, -1), ']}"}]}']
    : ['{"content":[{"type":"text","text":"The rows."}],"structuredContent":{"rows":[', row, "]}}"];

/** @type {Record<string, Buffer | undefined>} */
const results = {
  initialize: Buffer.from(
    JSON.stringify({
      protocolVersion: "2025-11-25",
      capabilities: { tools: {} },
      serverInfo: { name: "speed", version: "1" },
    }),
  ),
  "tools/list": Buffer.from(JSON.stringify({ tools: Array.from({ length: tools }, (_, i) => tool(i)) })),
  "tools/call": Buffer.concat([Buffer.from(before), repeated(inside), Buffer.from(after)]),
};
const unknown = Buffer.from('{"code":-32601,"message":"no such method"}');
const end = Buffer.from("}\n");

createInterface({ input: process.stdin }).on("line", (line) => {
  /** @type {{ id?: number | string, method: string }} */
  const { id, method } = JSON.parse(line);
  if (id === undefined) return;
  const result = results[method];
  const start = `{"jsonrpc":"2.0","id":${JSON.stringify(id)},"${result ? "result" : "error"}":`;
  const send = () => process.stdout.write(Buffer.concat([Buffer.from(start), result ?? unknown, end]));
  if (form === "slow" && method === "tools/call") setTimeout(send, 200);
  else send();
});
