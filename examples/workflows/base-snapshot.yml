# A pull request is compared with the base branch's snapshot, so writing a new snapshot does not
# accept a breaking change. That takes an entry in mcpvouch.yml as well:
#
#   ignore:
#     - {rule: BREAK-002, tool: get_order, pointer: /total, reason: "replaced by /amount", until: 2027-03-01}
#
# The entry can go once the new snapshot is on the base branch. It then matches nothing, which is a warning.
#
# `mcpvouch snapshot --output mcpvouch.snapshot.json` writes the snapshot. It replaces the suite's
# `baseline` in this job, so keep a second job for a baseline folder.
name: mcpvouch

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read
  security-events: write # optional: alerts in code scanning

env:
  SNAPSHOT: mcpvouch.snapshot.json

jobs:
  mcpvouch:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          fetch-depth: 2
      # Build the server here.

      # A pull request is checked out as a merge, whose first parent is the base branch.
      - name: Take the base branch's snapshot, if it has one
        if: github.event_name == 'pull_request'
        run: |
          git rev-parse --verify HEAD^1
          if git cat-file -e "HEAD^1:$SNAPSHOT" 2>/dev/null; then
            git show "HEAD^1:$SNAPSHOT" >"$SNAPSHOT"
          fi
      - uses: OWNER/mcpvouch@v0.1.0
        with:
          baseline: ${{ env.SNAPSHOT }}
