// Usage: node floor.js TOOLS CALLS COMMAND...
//
// The least that a client does: it sends each request, parses the reply and checks nothing.

import { spawn } from "node:child_process";

const [tools, calls] = process.argv.slice(2, 4).map(Number);
const [command, ...args] = process.argv.slice(4);
const server = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });

/** @type {(reply: unknown) => void} */
let deliver;
/** @type {Buffer[]} */
let chunks = [];
// With one request in flight, a line break can only be a chunk's last byte.
server.stdout.on("data", (/** @type {Buffer} */ chunk) => {
  chunks.push(chunk);
  if (chunk.at(-1) !== 10) return;
  const line = Buffer.concat(chunks).toString();
  chunks = [];
  deliver(JSON.parse(line));
});

/** @param {object} message */
function send(message) {
  server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
}

let id = 0;
/**
 * @param {string} method
 * @param {object} params
 */
function request(method, params) {
  send({ id: id++, method, params });
  return new Promise((resolve) => {
    deliver = resolve;
  });
}

const clientInfo = { name: "floor", version: "1" };
await request("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });
send({ method: "notifications/initialized" });
await request("tools/list", {});
for (let call = 0; call < calls; call++) {
  await request("tools/call", { name: `tool_${call % tools}`, arguments: {} });
}
server.stdin.end();
