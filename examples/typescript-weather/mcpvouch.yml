# In this folder:
#
#   npm ci
#   mcpvouch run --tag sound    # passes
#   mcpvouch run                # fails on purpose, until `patch -p1 <fix.patch`
servers:
  weather:
    command: [node, --import, tsx, server.ts]
    cwd: ${CONFIG_DIR}

tools:
  - name: reports the weather
    tool: get_weather
    tags: [sound]
    args: { location: Oslo }
    expect:
      - target: result.structuredContent
        matcher:
          exact: { location: Oslo, temperature: 12.5, conditions: cloudy }

  # zod strips the undeclared key from its own copy, and the SDK sends the original.
  - name: lists a city's alerts
    tool: list_alerts
    tags: [drift]
    args: { location: Oslo }

  # A key with a default is declared as required, and the default is never sent.
  - name: reports the wind
    tool: get_wind
    tags: [drift]
    args: { location: Oslo }
