// Usage: node official.js TOOLS CALLS COMMAND...
//
// The official TypeScript client. Like mcpvouch, it exits 1 for a result that breaks its schema.

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [tools, calls] = process.argv.slice(2, 4).map(Number);
const [command, ...args] = process.argv.slice(4);

const client = new Client({ name: "official", version: "1" });
await client.connect(new StdioClientTransport({ command, args, maxBufferSize: 2 ** 28 }));
// It validates only the results of tools that it has listed.
await client.listTools();
try {
  for (let call = 0; call < calls; call++) {
    await client.callTool({ name: `tool_${call % tools}`, arguments: {} }, { timeout: 3_600_000 });
  }
} catch (error) {
  const message = String(error).slice(0, 200);
  console.error(message);
  process.exitCode = message.includes("output schema") ? 1 : 3;
}
await client.close();
