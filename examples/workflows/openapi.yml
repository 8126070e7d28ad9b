# A server that wraps an HTTP API, as examples/tracker-api does, with no suite and no baseline. The
# API's OpenAPI file answers its requests, so the job needs no account and no secret.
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
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 24
      - run: npm ci
      - uses: OWNER/mcpvouch@v0.1.0
        with:
          command: node --import tsx server.ts
          upstream: openapi.yaml
          fail-on: warning
