// A server that wraps an issue tracker's HTTP API. list_issues is sound; get_issue assumes too much on purpose.
import { type CallToolResult, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import * as z from "zod";

const Summary = z.object({
  number: z.number(),
  title: z.string(),
});

const Issue = z.object({
  number: z.number(),
  state: z.enum(["open", "closed"]),
  assignee: z.object({ login: z.string() }),
});

async function get(path: string): Promise<Record<string, unknown>> {
  const response = await fetch(`https://tracker.example.com/v1${path}`, {
    headers: { authorization: `Bearer ${process.env["TRACKER_TOKEN"]}` },
  });
  if (!response.ok) throw new Error(`the tracker answered with ${response.status}`);
  return (await response.json()) as Record<string, unknown>;
}

function reply(value: Record<string, unknown>): CallToolResult {
  return { content: [{ type: "text", text: JSON.stringify(value) }], structuredContent: value };
}

function trackerServer(): McpServer {
  const server = new McpServer({ name: "tracker-api", version: "1.0.0" });
  const annotations = { readOnlyHint: true };
  const List = z.object({ issues: z.array(Summary) });

  server.registerTool(
    "list_issues",
    { description: "The issues, newest first", inputSchema: z.object({}), outputSchema: List, annotations },
    async (): Promise<CallToolResult> => reply(List.parse(await get("/issues"))),
  );

  server.registerTool(
    "get_issue",
    { description: "One issue", inputSchema: z.object({ number: z.int() }), outputSchema: Issue, annotations },
    async ({ number }): Promise<CallToolResult> => reply(Issue.parse(await get(`/issues/${number}`))),
  );

  return server;
}

serveStdio(trackerServer);
