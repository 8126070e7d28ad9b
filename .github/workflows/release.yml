name: Release

on:
  push:
    tags: ["v*.*.*"]

permissions:
  contents: read

concurrency:
  group: release-${{ github.ref }}

defaults:
  run:
    shell: bash

jobs:
  version:
    name: The tag matches Cargo.toml
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # The action finds its release by the version in Cargo.toml, and never looks for a -dev one.
      - name: Compare
        run: |
          version=$(sed -n '/^version = /{s/^[^"]*"\([^"]*\)".*/\1/p;q;}' Cargo.toml)
          if [[ $GITHUB_REF_NAME != "v$version" || $version == *-dev ]]; then
            echo "::error::The tag is $GITHUB_REF_NAME and Cargo.toml has $version. They must match, without -dev."
            exit 1
          fi

  build:
    name: Build ${{ matrix.target }}
    needs: version
    strategy:
      matrix:
        # Keep in step with action/install.sh and scripts/registry_packages.py.
        # Each target is built on a machine that can run it.
        include:
          - { target: x86_64-unknown-linux-musl, os: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-musl, os: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, os: macos-15-intel }
          - { target: aarch64-apple-darwin, os: macos-15 }
          - { target: x86_64-pc-windows-msvc, os: windows-2025 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      TARGET: ${{ matrix.target }}
      RUSTUP_TOOLCHAIN: "1.95"
      CC_x86_64_unknown_linux_musl: musl-gcc
      CC_aarch64_unknown_linux_musl: musl-gcc
    steps:
      - name: Keep line ends as they are committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes musl-tools
      - run: scripts/package-release "$TARGET" out
      - name: Try the archive
        run: |
          name=mcpvouch-${GITHUB_REF_NAME#v}-$TARGET
          tar -xzf "out/$name.tar.gz"
          "$name/mcpvouch" run --config examples/output-schema-conformance.yml
          if [[ $RUNNER_OS == Linux ]]; then
            file "$name/mcpvouch" | grep -E 'static(ally|-pie) linked'
          fi
      - name: Try the npm packages and the wheel
        run: | # zizmor: ignore[adhoc-packages] They are the files that this job has just made.
          npm install --offline --prefix "$RUNNER_TEMP/npm" ./out/*.tgz
          "$RUNNER_TEMP/npm/node_modules/.bin/mcpvouch" run --config examples/output-schema-conformance.yml
          python3 -m venv "$RUNNER_TEMP/venv"
          scripts=$RUNNER_TEMP/venv/bin
          if [[ $RUNNER_OS == Windows ]]; then scripts=$RUNNER_TEMP/venv/Scripts; fi
          "$scripts/pip" install --no-index out/*.whl
          "$scripts/mcpvouch" run --config examples/output-schema-conformance.yml
      - name: Keep one copy of the launcher, which every target makes
        if: matrix.target != 'x86_64-unknown-linux-musl'
        run: rm "out/mcpvouch-${GITHUB_REF_NAME#v}.tgz"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ matrix.target }}
          path: out/
          if-no-files-found: error

  publish:
    name: Publish
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write # to create the release
      id-token: write # to sign the provenance
      attestations: write # to store it
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          merge-multiple: true
      - run: sha256sum -- *.tar.gz *.tgz *.whl >SHA256SUMS
      - uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-checksums: SHA256SUMS
      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes --prerelease="$PRERELEASE" ./*

  # Both registries trust this workflow by its identity, so no token is stored. Each job can be run again.
  npm:
    name: Publish to npm
    needs: publish
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    environment: npm
    permissions:
      id-token: write # for trusted publishing
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          merge-multiple: true
      - name: Publish the platforms, and then the launcher that needs them
        env:
          TAG: ${{ contains(github.ref_name, '-') && 'next' || 'latest' }}
        run: |
          version=${GITHUB_REF_NAME#v}
          for file in mcpvouch-cli-*.tgz "mcpvouch-$version.tgz"; do
            name=$(tar -xzOf "$file" package/package.json | jq --raw-output .name)
            if [[ $(npm view "$name@$version" version 2>/dev/null) != "$version" ]]; then
              # Trusted publishing takes a newer npm than the runner's.
              npx --yes npm@11.6.2 publish "./$file" --access public --tag "$TAG"
            fi
          done

  pypi:
    name: Publish to PyPI
    needs: publish
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    environment: pypi
    permissions:
      id-token: write # for trusted publishing
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          merge-multiple: true
      - run: pipx run twine==6.2.0 upload --non-interactive --skip-existing ./*.whl
