# The same tests over Streamable HTTP: `mcpvouch run --config http.yml`.
# With both `command` and `url`, mcpvouch starts the server, waits for it and ends it.
imports: [mcpvouch.yml]

variables:
  WEATHER_PORT: { value: 8931 }

servers:
  weather:
    command: [go, run, ., --http, "${WEATHER_PORT}"]
    cwd: ${CONFIG_DIR}
    url: http://127.0.0.1:${WEATHER_PORT}/mcp
