name: Stand-in for cache/restore
description: Copies a folder from $CACHE.
inputs:
  path:
    description: The folder.
  key:
    description: Its name in the cache.
outputs:
  cache-hit:
    description: "`true` when the cache has the key."
    value: ${{ steps.copy.outputs.cache-hit }}
runs:
  using: composite
  steps:
    - id: copy
      shell: bash
      env:
        FOLDER: ${{ inputs.path }}
        KEY: ${{ inputs.key }}
      run: |
        if [[ -d $CACHE/$KEY ]]; then
          mkdir -p "$FOLDER"
          cp -a "$CACHE/$KEY/." "$FOLDER"
          echo cache-hit=true >>"$GITHUB_OUTPUT"
        fi
