# Passes. Every result is checked against its tool's outputSchema (SCHEMA-006),
# whether or not the test has an `expect`.
servers:
  weather:
    # ${MCPVOUCH} is the running binary, so this works under `cargo run` too.
    command: ["${MCPVOUCH}", demo-server]
    source: ../src/demo/mod.rs

tools:
  - name: get_weather conforms to its outputSchema
    tool: get_weather
    args: {location: Oslo}
    expect:
      # The same check, written out: this is the schema that the tool declares.
      - target: result.structuredContent
        matcher:
          schema:
            $schema: https://json-schema.org/draft/2020-12/schema
            title: Weather
            type: object
            properties:
              location: {type: string}
              temperature: {type: number, format: double}
              conditions: {type: string}
              alerts: {type: array, items: {type: string}}
            required: [location, temperature, conditions, alerts]
            additionalProperties: false
      - target: result.structuredContent.location
        matcher: {exact: Oslo}

  - name: get_weather in Fahrenheit
    tool: get_weather
    args: {location: Boston, units: fahrenheit}
