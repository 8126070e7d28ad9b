#!/usr/bin/env bash
# Sets the output `binary`. Where that has yet to be built, also sets `build-key` and `build-root`.

# shellcheck source=action/lib.sh
source "$GITHUB_ACTION_PATH/action/lib.sh"

if [[ -n $INPUT_BINARY ]]; then
  binary=$INPUT_BINARY
  if [[ $binary != *[/\\]* ]]; then
    binary=$(type -P -- "$binary") || binary=$INPUT_BINARY
  fi
  [[ -f $binary && -x $binary ]] ||
    fail "The input 'binary' is '$INPUT_BINARY', which is neither on PATH nor an executable file."
  set_output binary "$(absolute "$binary")"
  exit
fi

cd "$GITHUB_ACTION_PATH"
version=$(sed -n '/^version = /{s/^[^"]*"\([^"]*\)".*/\1/p;q;}' Cargo.toml)
[[ -n $version ]] || fail "The action's Cargo.toml has no version."
home=$(absolute "$RUNNER_TEMP")/mcpvouch
program=mcpvouch
if [[ $RUNNER_OS == Windows ]]; then program=mcpvouch.exe; fi

source_hash() {
  {
    # A build is linked against this machine's libc, and may not start on an older one.
    getconf GNU_LIBC_VERSION 2>/dev/null || true
    find Cargo.toml Cargo.lock src -type f | LC_ALL=C sort | while IFS= read -r file; do
      printf '%s\n' "$file"
      cat "$file"
    done
  } | sha256
}

# build_instead REASON: leaves the rest to the build steps, and exits.
build_instead() {
  local key
  key=mcpvouch-$RUNNER_OS-$RUNNER_ARCH-$(source_hash)
  echo "Using a build of mcpvouch $version from source: $1."
  set_output binary "$home/$key/bin/$program"
  # An earlier step of this job may have built it.
  if [[ ! -x $home/$key/bin/$program ]]; then
    set_output build-key "$key"
    set_output build-root "$home/$key"
  fi
  exit
}

# download NAME: saves a file of the release, and returns 1 when there is no such file.
download() {
  local url=$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/v$version/$1 status
  status=$(curl --silent --show-error --location --retry 3 --connect-timeout 20 --max-time 300 \
    --output "$scratch/$1" --write-out '%{http_code}' "$url") || fail "Could not download $url."
  [[ $status == 200 || $status == 404 ]] || fail "Could not download $url: HTTP $status."
  [[ $status == 200 ]]
}

[[ -n $ACTION_REPOSITORY ]] || build_instead "the action is used by its path"
[[ $version != *-dev ]] || build_instead "a development version has no release"
case $RUNNER_OS-$RUNNER_ARCH in
  Linux-X64) target=x86_64-unknown-linux-musl ;;
  Linux-ARM64) target=aarch64-unknown-linux-musl ;;
  macOS-X64) target=x86_64-apple-darwin ;;
  macOS-ARM64) target=aarch64-apple-darwin ;;
  Windows-X64) target=x86_64-pc-windows-msvc ;;
  *) build_instead "there is no release for $RUNNER_OS on $RUNNER_ARCH" ;;
esac

name=mcpvouch-$version-$target
root=$home/$ACTION_REPOSITORY/$name
if [[ ! -x $root/$program ]]; then
  mkdir -p "$root"
  scratch=$(mktemp -d "$home/download.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT

  download SHA256SUMS || build_instead "$ACTION_REPOSITORY has no public release v$version"
  expected=$(awk -v name="$name.tar.gz" '$2 == name { print $1 }' "$scratch/SHA256SUMS")
  download "$name.tar.gz" || build_instead "the release has no archive for $target"
  actual=$(sha256 <"$scratch/$name.tar.gz")
  [[ $actual == "$expected" ]] ||
    fail "The checksum of $name.tar.gz is $actual, but the release lists ${expected:-none}. Nothing was run."

  # GNU tar would read the drive letter of an absolute Windows path as a host name.
  (cd "$scratch" && tar -xzf "$name.tar.gz" "$name/$program")
  mv "$scratch/$name/$program" "$root/$program"
  echo "Downloaded $name.tar.gz and verified its checksum."
fi
set_output binary "$root/$program"
