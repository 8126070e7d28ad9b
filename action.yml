name: mcpvouch
description: Call an MCP server's tools and check each result against the tool's declared outputSchema.
branding:
  icon: check-circle
  color: green

inputs:
  command:
    description: The command that starts the server. Split into words as by a shell, with quotes but no expansion.
  url:
    description: The server's Streamable HTTP address. With `command`, the server is started and waited for.
  config:
    description: The suite. With no `command` or `url`, the default is mcpvouch.yml.
  mode:
    description: "`run`, `check` or `merge`. The default is `check` with `command` or `url`, and `run` without."
  explore:
    description: "`true` adds the calls of `check` to a run of the suite, in one report, and `false` leaves them out. The default is the suite's `explore`."
  baseline:
    description: A baseline folder of calls, or a snapshot file, to compare the server with. The default is the suite's `baseline`.
  upstream:
    description: OpenAPI or HAR files that answer the server's HTTP requests, one on each line.
  sandbox:
    description: "`auto` uses a sandbox where one can be made, `on` runs offline in one or fails, `off` uses none. The default is the suite's `sandbox`, or `auto`."
  working-directory:
    description: Where mcpvouch and the server run. The paths in the other inputs, except `binary`, start here.
    default: .
  fail-on:
    description: "The lowest level of finding that fails the step: `error`, `warning`, `note` or `never`. The default is the suite's `fail_on`, or `error`."
  values:
    description: "`show`, or `hide` to keep the values in results out of every report."
    default: show
  args:
    description: More arguments for mcpvouch, split like `command`. For `merge`, the shards' JSON reports.
  sarif-file:
    description: Where to write the SARIF report. The default is a temporary file.
  junit-file:
    description: Where to write the JUnit report. The default is a temporary file.
  upload-sarif:
    description: "`auto` uploads to code scanning where it can, `true` also fails the step on a refusal, `false` never uploads."
    default: auto
  category:
    description: The code scanning category. The default comes from the suite's path, or from `command` and `url`.
  binary:
    description: An installed mcpvouch to use, as a name on PATH or a path from the workspace.

outputs:
  exit-code:
    description: 0 for a pass, 1 for findings, 2 for a wrong input or suite, 3 for a run that did not finish.
    value: ${{ steps.run.outputs.exit-code }}
  errors:
    description: The number of findings at the level error.
    value: ${{ steps.run.outputs.errors }}
  warnings:
    description: The number of findings at the level warning.
    value: ${{ steps.run.outputs.warnings }}
  notes:
    description: The number of findings at the level note.
    value: ${{ steps.run.outputs.notes }}
  ignored:
    description: The number of findings that the suite's `ignore` entries accept.
    value: ${{ steps.run.outputs.ignored }}
  passed:
    description: The number of tests that passed.
    value: ${{ steps.run.outputs.passed }}
  failed:
    description: The number of tests that failed.
    value: ${{ steps.run.outputs.failed }}
  errored:
    description: The number of tests that got no reply.
    value: ${{ steps.run.outputs.errored }}
  skipped:
    description: The number of tests that were skipped.
    value: ${{ steps.run.outputs.skipped }}
  complete:
    description: "`true` when the run finished."
    value: ${{ steps.run.outputs.complete }}
  exhaustive:
    description: "`true` when no test went unchecked or was filtered out, so that the SARIF report is safe to upload."
    value: ${{ steps.run.outputs.exhaustive }}
  uploaded:
    description: "`true` when code scanning took the SARIF report."
    value: ${{ steps.upload.outcome == 'success' }}
  sarif-file:
    description: The absolute path of the SARIF report.
    value: ${{ steps.run.outputs.sarif-file }}
  junit-file:
    description: The absolute path of the JUnit report.
    value: ${{ steps.run.outputs.junit-file }}
  json-file:
    description: The absolute path of the JSON report.
    value: ${{ steps.run.outputs.json-file }}
  markdown-file:
    description: The absolute path of the Markdown report.
    value: ${{ steps.run.outputs.markdown-file }}
  baseline-artifact:
    description: The name of the artifact that holds the new baseline, if the committed one is out of date.
    value: ${{ steps.run.outputs.baseline-artifact }}
  binary:
    description: The absolute path of mcpvouch, for later steps.
    value: ${{ steps.install.outputs.binary }}

runs:
  using: composite
  steps:
    - name: Install mcpvouch
      id: install
      shell: bash
      env:
        # The runner clears this context once a step starts, so only `env` can read it.
        ACTION_REPOSITORY: ${{ github.action_repository }}
        INPUT_BINARY: ${{ inputs.binary }}
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"

    - name: Restore an earlier build
      id: restore
      if: steps.install.outputs.build-key != ''
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.install.outputs.build-root }}
        key: ${{ steps.install.outputs.build-key }}

    - name: Build mcpvouch
      id: build
      if: steps.install.outputs.build-key != '' && steps.restore.outputs.cache-hit != 'true'
      shell: bash
      env:
        BUILD_ROOT: ${{ steps.install.outputs.build-root }}
      run: bash "$GITHUB_ACTION_PATH/action/build.sh"

    # Saved now, because the cache action's own save is skipped in a job that fails.
    - name: Save the build
      if: steps.build.outcome == 'success'
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.install.outputs.build-root }}
        key: ${{ steps.install.outputs.build-key }}

    # A step of its own, so that the server under test does not inherit the token.
    - name: Fetch the pull request's base
      id: base
      if: >-
        (github.event.pull_request.base.sha || github.event.merge_group.base_sha) &&
        inputs.mode != 'merge' && !contains(inputs.args, '--changed-since')
      shell: bash
      env:
        BASE_COMMIT: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
        HEAD_COMMIT: ${{ github.event.pull_request.head.sha }}
        INPUT_BINARY: ${{ steps.install.outputs.binary }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        TOKEN: ${{ github.token }}
      run: bash "$GITHUB_ACTION_PATH/action/base.sh"

    - name: Allow the sandbox
      if: inputs.mode != 'merge'
      shell: bash
      env:
        INPUT_SANDBOX: ${{ inputs.sandbox }}
      run: bash "$GITHUB_ACTION_PATH/action/sandbox.sh"

    - name: Run mcpvouch
      id: run
      shell: bash
      env:
        CHANGED_SINCE: ${{ steps.base.outputs.commit }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_BINARY: ${{ steps.install.outputs.binary }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_EXPLORE: ${{ inputs.explore }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_JUNIT_FILE: ${{ inputs.junit-file }}
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_SANDBOX: ${{ inputs.sandbox }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_UPLOAD_SARIF: ${{ inputs.upload-sarif }}
        INPUT_UPSTREAM: ${{ inputs.upstream }}
        INPUT_URL: ${{ inputs.url }}
        INPUT_VALUES: ${{ inputs.values }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/action/run.sh"

    - name: Keep the new baseline
      if: steps.run.outputs.baseline-artifact != ''
      continue-on-error: true
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.run.outputs.baseline-artifact }}
        path: ${{ steps.run.outputs.baseline-folder }}
        overwrite: true

    # A step of its own, so that the server under test does not inherit the token.
    - name: Decide whether to upload
      id: gate
      if: inputs.upload-sarif != 'false' && steps.run.outputs.sarif-file != ''
      shell: bash
      env:
        EXHAUSTIVE: ${{ steps.run.outputs.exhaustive }}
        INPUT_UPLOAD_SARIF: ${{ inputs.upload-sarif }}
        TOKEN: ${{ github.token }}
      run: bash "$GITHUB_ACTION_PATH/action/gate.sh"

    - name: Upload to code scanning
      id: upload
      if: steps.gate.outputs.upload == 'true'
      continue-on-error: true
      uses: github/codeql-action/upload-sarif@5595ccaf912efad79be6eef63a5619ff05969be3 # v4.37.6
      with:
        sarif_file: ${{ steps.run.outputs.sarif-file }}
        checkout_path: ${{ steps.run.outputs.checkout-path }}
        category: ${{ inputs.category || steps.run.outputs.category }}

    - name: Give the verdict
      shell: bash
      env:
        EXIT_CODE: ${{ steps.run.outputs.exit-code }}
        INPUT_UPLOAD_SARIF: ${{ inputs.upload-sarif }}
        UPLOAD_OUTCOME: ${{ steps.upload.outcome }}
      run: bash "$GITHUB_ACTION_PATH/action/finish.sh"
