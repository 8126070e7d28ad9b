name: Stand-in for cache/save
description: Copies a folder to $CACHE.
inputs:
  path:
    description: The folder.
  key:
    description: Its name in the cache.
runs:
  using: composite
  steps:
    - shell: bash
      env:
        FOLDER: ${{ inputs.path }}
        KEY: ${{ inputs.key }}
      run: cp -a "$FOLDER" "$CACHE/$KEY"
