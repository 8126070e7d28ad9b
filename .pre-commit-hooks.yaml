- id: mcpvouch
  name: mcpvouch
  description: Calls the MCP server's tools as mcpvouch.yml says, and checks the results.
  entry: mcpvouch run
  # An environment of the hook's own would come first on the PATH, and start the server without its packages.
  language: system
  pass_filenames: false
  # A commit that only deletes a file can break a server too.
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
