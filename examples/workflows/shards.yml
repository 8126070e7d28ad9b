# A long suite, split over three machines. The last job joins the reports and gives the verdict.
name: mcpvouch

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  shard:
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # Build the server here.
      - uses: OWNER/mcpvouch@v0.1.0
        id: mcpvouch
        with:
          args: --shard ${{ matrix.shard }}/${{ strategy.job-total }}
          fail-on: never
          upload-sarif: false
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: ${{ !cancelled() && steps.mcpvouch.outputs.json-file != '' }}
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ steps.mcpvouch.outputs.json-file }}
          overwrite: true # when the job is run again

  merge:
    needs: shard
    if: ${{ !cancelled() }} # a skipped job would count as a pass
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write # optional: alerts in code scanning
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: shard-*
      - uses: OWNER/mcpvouch@v0.1.0
        with:
          mode: merge # refuses a set with a shard missing
          args: >-
            shard-1/mcpvouch.json
            shard-2/mcpvouch.json
            shard-3/mcpvouch.json
