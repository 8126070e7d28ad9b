# Exits 1: the same server, with results that have drifted from their schemas.
servers:
  weather:
    command: ["${MCPVOUCH}", demo-server, --drift]
    source: ../src/demo/mod.rs

# No test calls get_rainfall, and its invalid schema is reported all the same.
tools:
  - name: current weather
    tool: get_weather
    args: {location: Oslo}

  - name: forecast
    tool: get_forecast
