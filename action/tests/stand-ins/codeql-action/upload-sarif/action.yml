name: Stand-in for upload-sarif
description: Keeps the report and its category in $RECORD, or fails when $REFUSE_UPLOAD is set.
inputs:
  sarif_file:
    description: The report.
  checkout_path:
    description: The folder that the report's paths start from.
  category:
    description: The code scanning category.
runs:
  using: composite
  steps:
    - shell: bash
      env:
        SARIF: ${{ inputs.sarif_file }}
        CHECKOUT: ${{ inputs.checkout_path }}
        CATEGORY: ${{ inputs.category }}
      run: |
        printf '%s\n' "$CATEGORY" >>"$RECORD/upload-attempts"
        test -z "$REFUSE_UPLOAD"
        test -d "$CHECKOUT"
        cp "$SARIF" "$RECORD/uploaded.sarif"
