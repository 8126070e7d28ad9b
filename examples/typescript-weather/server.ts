// A weather server on the TypeScript SDK. get_weather is sound; list_alerts and get_wind drift on purpose.
import { createServer } from "node:http";
import { parseArgs } from "node:util";

import { localhostHostValidation, localhostOriginValidation, toNodeHandler } from "@modelcontextprotocol/node";
import { type CallToolResult, createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import * as z from "zod";

const Place = z.object({
  location: z.string().describe("The name of a city"),
});

const Weather = z.object({
  location: z.string(),
  temperature: z.number(),
  conditions: z.string(),
});

const Alert = z.object({
  headline: z.string(),
  severity: z.enum(["minor", "severe"]),
});

const AlertList = z.object({
  alerts: z.array(Alert),
});

const Wind = z.object({
  speed: z.number(),
  unit: z.string().default("km/h"),
});

// As a database returns them: with a column that Alert does not declare.
const alertRows = [{ rowId: 17, headline: "Heavy rain", severity: "minor" as const }];

function reply(value: Record<string, unknown>): CallToolResult {
  return { content: [{ type: "text", text: JSON.stringify(value) }], structuredContent: value };
}

function weatherServer(): McpServer {
  const server = new McpServer({ name: "typescript-weather", version: "1.0.0" });
  const annotations = { readOnlyHint: true };

  server.registerTool(
    "get_weather",
    { description: "The current weather in a city", inputSchema: Place, outputSchema: Weather, annotations },
    ({ location }): CallToolResult => reply({ location, temperature: 12.5, conditions: "cloudy" }),
  );

  server.registerTool(
    "list_alerts",
    { description: "The weather alerts for a city", inputSchema: Place, outputSchema: AlertList, annotations },
    (): CallToolResult => {
      const list: z.infer<typeof AlertList> = { alerts: alertRows };
      return reply(list);
    },
  );

  server.registerTool(
    "get_wind",
    { description: "The wind in a city", inputSchema: Place, outputSchema: Wind, annotations },
    (): CallToolResult => reply({ speed: 18 }),
  );

  return server;
}

const { values } = parseArgs({ options: { http: { type: "string" } } });
if (values.http === undefined) {
  serveStdio(weatherServer);
} else {
  const handle = toNodeHandler(createMcpHandler(weatherServer));
  const guards = [localhostHostValidation(), localhostOriginValidation()];
  createServer((request, response): void => {
    if (guards.every((allows) => allows(request, response))) void handle(request, response);
  }).listen(Number(values.http), "127.0.0.1");
}
