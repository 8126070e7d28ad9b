# Findings become code scanning alerts, and code scanning decides whether a pull request may merge.
# The runs on main give it the alerts to compare a pull request with.
name: mcpvouch

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read
  security-events: write # for the upload
  actions: read # for the upload, in a private repository

jobs:
  mcpvouch:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # Build the server here.
      - uses: OWNER/mcpvouch@v0.1.0
        id: mcpvouch
        with:
          fail-on: never
          upload-sarif: true # a refused upload fails the step
          values: hide # no value from a result reaches an alert
      # A run that left tests unchecked is not uploaded, and nothing else would fail for it.
      - name: Require the upload
        if: steps.mcpvouch.outputs.uploaded != 'true'
        run: exit 1
