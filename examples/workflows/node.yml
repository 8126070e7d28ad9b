# A Node server. Run `mcpvouch init -- node dist/index.js` once, and commit mcpvouch.yml and
# mcpvouch-baseline/. The action then needs no input and no secret.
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
      - run: npm run build --if-present
      - uses: OWNER/mcpvouch@v0.1.0
