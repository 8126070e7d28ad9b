servers:
  weather:
    command: [cargo, run, --quiet]
    cwd: ${CONFIG_DIR}
    # The first build compiles rmcp.
    startup_timeout: 15m

tools:
  - name: current weather
    tool: get_weather
    args: {location: Oslo}
    tags: [sound]

  - name: average with no readings
    tool: get_average
    args: {location: Atlantis}
    tags: [drift]

  - name: nearest station
    tool: get_station
    tags: [drift]
