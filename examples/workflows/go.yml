# A Go server over Streamable HTTP, with no suite: mcpvouch starts it, waits for the address, and
# stops it. For a server on stdio, leave out `url`.
name: mcpvouch

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read
  security-events: write # optional: alerts in code scanning

jobs:
  mcpvouch:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version-file: go.mod
      # Built first, so that compiling does not count against the server's time to start.
      - run: go build -o bin/server .
      - uses: OWNER/mcpvouch@v0.1.0
        with:
          command: bin/server -http 127.0.0.1:8080
          url: http://127.0.0.1:8080/mcp
