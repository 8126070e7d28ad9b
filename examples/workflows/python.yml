# A Python server, with no suite and no baseline. Tools that are marked read-only are called for real,
# and then every tool in the sandbox. `--arg` gives a value that mcpvouch could not guess.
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
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.13"
      - run: pip install .
      - uses: OWNER/mcpvouch@v0.1.0
        env:
          DATA_DIR: ${{ runner.temp }} # the server inherits the step's environment
        with:
          command: python -m my_server
          args: --arg project_id=42
