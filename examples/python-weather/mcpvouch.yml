# In this folder:
#
#   python3 -m venv .venv && . .venv/bin/activate && pip install -r requirements.txt
#   mcpvouch run --tag sound    # passes
#   mcpvouch run                # fails on purpose, until `patch -p1 <fix.patch`
servers:
  weather:
    command: [python3, server.py]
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

  - name: averages a city's rainfall
    tool: get_rainfall
    tags: [sound]
    args: { location: Bergen }

  # The schema has the field's name, and the result has its serialization alias.
  - name: reports the wind
    tool: get_wind
    tags: [drift]
    args: { location: Oslo }

  # NaN is a float to pydantic, and null on the wire.
  - name: gives no rainfall for a city without a gauge
    tool: get_rainfall
    tags: [drift]
    args: { location: Oslo }
