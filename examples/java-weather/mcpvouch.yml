# In this folder:
#
#   mvn dependency:copy-dependencies
#   mcpvouch run --tag sound    # passes
#   mcpvouch run                # fails on purpose, until `patch -p1 <fix.patch`
servers:
  weather:
    command: [java, -cp, "target/dependency/*", WeatherServer.java]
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

  # Jackson writes the null field, so the SDK's own check replaces the result with an error.
  - name: reports an alert that has no advice
    tool: get_alert
    tags: [drift]
    args: { location: Oslo }

  # structuredContent takes any Object, and a String of JSON gets past the SDK's check.
  - name: reports the wind
    tool: get_wind
    tags: [drift]
    args: { location: Oslo }
