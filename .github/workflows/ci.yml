name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

env:
  # The minimum version in Cargo.toml.
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  checks:
    name: All checks
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: Swatinem/rust-cache@6323deb102c322ba6fcbdcafc7e3dddab59af2b6 # v2.9.2
      - name: Install micromamba, for .ci/tool
        run: |
          conda create --yes --prefix "$RUNNER_TEMP/mamba" --override-channels --channel conda-forge micromamba
          sudo ln -s "$RUNNER_TEMP/mamba/bin/micromamba" /usr/local/bin/
      - name: Let .ci/offline make a network namespace
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run --full

  test:
    name: Tests on ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - name: Keep line ends as they are committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: Swatinem/rust-cache@6323deb102c322ba6fcbdcafc7e3dddab59af2b6 # v2.9.2
      - run: cargo test --locked

  action:
    name: The action on ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    permissions:
      contents: read
      security-events: write # for the SARIF upload
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: A server that conforms
        uses: ./
        with:
          config: examples/output-schema-conformance.yml
          category: mcpvouch/${{ matrix.os }}
      - name: A server that drifts on purpose
        id: drift
        continue-on-error: true
        uses: ./
        with:
          config: examples/output-schema-drift.yml
          upload-sarif: false
      - name: The drift failed its step
        env:
          OUTCOME: ${{ steps.drift.outcome }}
          EXIT_CODE: ${{ steps.drift.outputs.exit-code }}
          SARIF: ${{ steps.drift.outputs.sarif-file }}
          JUNIT: ${{ steps.drift.outputs.junit-file }}
        run: |
          test "$OUTCOME" = failure
          test "$EXIT_CODE" = 1
          grep -q SCHEMA-006 "$SARIF"
          grep -q SCHEMA-006 "$JUNIT"
