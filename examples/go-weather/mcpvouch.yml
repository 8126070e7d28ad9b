# In this folder:
#
#   mcpvouch run --tag sound    # passes
#   mcpvouch run                # fails on purpose, until `patch -p1 <fix.patch`
servers:
  weather:
    command: [go, run, .]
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

  - name: converts to fahrenheit
    tool: get_weather
    tags: [sound]
    args: { location: Oslo, units: fahrenheit }
    expect:
      - target: result.structuredContent.temperature
        matcher: { exact: 54.5 }

  - name: lists a city's alerts
    tool: list_alerts
    tags: [sound]
    args: { location: Bergen }

  # Nothing is appended, so the slice stays nil and is sent as null.
  - name: lists no alerts for a calm city
    tool: list_alerts
    tags: [drift]
    args: { location: Oslo }

  # A nil map is sent as null too, which the generated schema does not allow.
  - name: gives no readings for a city without sensors
    tool: get_readings
    tags: [drift]
    args: { location: Oslo }
