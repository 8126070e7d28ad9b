name: Stand-in for upload-artifact
description: Copies a folder to $RECORD.
inputs:
  name:
    description: The artifact's name.
  path:
    description: The folder.
  overwrite:
    description: Not used.
runs:
  using: composite
  steps:
    - shell: bash
      env:
        FOLDER: ${{ inputs.path }}
        NAME: ${{ inputs.name }}
      run: cp -a "$FOLDER" "$RECORD/$NAME"
