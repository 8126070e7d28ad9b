# Drift that shipped: in release 2025.11.25 of the reference memory server, read_graph returns each
# entity with a `type` key that its outputSchema forbids.
#
#   mcpvouch run --config examples/server-memory.yml                               # one error
#   mcpvouch run --config examples/server-memory.yml --var MEMORY_VERSION=latest   # passes
variables:
  MEMORY_VERSION: { value: "2025.11.25" }
  # An absolute path: the server resolves a relative one against its own installation.
  MEMORY_FILE: { value: /tmp/mcpvouch-server-memory.jsonl }

servers:
  memory:
    command: [npx, --yes, "@modelcontextprotocol/server-memory@${MEMORY_VERSION}"]
    env:
      MEMORY_FILE_PATH: ${MEMORY_FILE}

tools:
  - name: stores an entity
    tool: create_entities
    args:
      entities:
        - { name: Oslo, entityType: city, observations: [lies on a fjord] }

  - name: reads it back
    tool: read_graph
    expect:
      - target: result.structuredContent.entities[0].name
        matcher: { exact: Oslo }
