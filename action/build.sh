#!/usr/bin/env bash
# Builds the action's own source into $BUILD_ROOT/bin.

# shellcheck source=action/lib.sh
source "$GITHUB_ACTION_PATH/action/lib.sh"

command -v cargo >/dev/null ||
  fail "mcpvouch has to be built here, and cargo is not on PATH. Use a released version, install Rust, or set the input 'binary'."

# Out of the workspace, whose rust-toolchain.toml may pin a compiler that is too old.
cd "$GITHUB_ACTION_PATH"
cargo install --locked --no-track --force --path . --bin mcpvouch \
  --root "$BUILD_ROOT" --target-dir "$BUILD_ROOT-target"
rm -rf "$BUILD_ROOT-target"
