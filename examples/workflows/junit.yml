# Each test appears in a JUnit dashboard: here a check run, and an artifact for any other reader.
name: mcpvouch

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read
  checks: write # for the check run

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
          junit-file: reports/mcpvouch.xml
          args: --junit-locations # file and line on each case; leave it out for Jenkins
          upload-sarif: false
      - uses: mikepenz/action-junit-report@d9f48fc87bc235f7e214acf696ca5abc0a986f16 # v6.4.2
        if: ${{ !cancelled() && steps.mcpvouch.outputs.junit-file != '' }}
        with:
          report_paths: reports/mcpvouch.xml
          detailed_summary: true
          include_passed: true
          skip_annotations: true # mcpvouch has made them
          annotate_only: ${{ github.event.pull_request.head.repo.fork == true }} # a fork may not make a check run
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: ${{ !cancelled() && steps.mcpvouch.outputs.junit-file != '' }}
        with:
          name: junit
          path: reports/mcpvouch.xml
