# shellcheck shell=bash
# Shared by the action's steps, which must also run in macOS's bash 3.2 and in Git Bash.

set -euo pipefail
unset CDPATH

# set_output NAME VALUE. The delimited form keeps a line break in VALUE from setting another output.
set_output() {
  local end="mcpvouch_$RANDOM$RANDOM$RANDOM"
  printf '%s<<%s\n%s\n%s\n' "$1" "$end" "$2" "$end" >>"$GITHUB_OUTPUT"
}

# annotate LEVEL MESSAGE
annotate() {
  local message=${2//\%/%25}
  message=${message//$'\r'/%0D}
  message=${message//$'\n'/%0A}
  printf '::%s title=mcpvouch::%s\n' "$1" "$message"
}

# A step shows ten notices, and findings may have used them up, so the summary repeats this one.
notice() {
  annotate notice "$1"
  printf '\n> %s\n' "$1" >>"$GITHUB_STEP_SUMMARY"
}

fail() {
  annotate error "$1"
  exit 2
}

# Prints a path in the absolute form that both bash and native Windows programs take.
absolute() {
  if [[ $RUNNER_OS == Windows ]]; then
    cygpath --absolute --mixed -- "$1"
  elif [[ $1 == /* ]]; then
    printf '%s\n' "$1"
  else
    printf '%s\n' "$PWD/${1#./}"
  fi
}

# checkout_around FOLDER: prints the top of the checkout that holds it. git itself will not say in a
# `container:` job, where another user owns the workspace.
checkout_around() (
  cd -- "$1" 2>/dev/null || exit 1
  until [[ -e .git ]]; do
    [[ ! $PWD -ef $GITHUB_WORKSPACE && ! $PWD -ef .. ]] || exit 1
    cd ..
  done
  pwd
)

# Hashes stdin: given a name with a backslash, sha256sum puts one before the hash.
sha256() {
  if [[ $RUNNER_OS == macOS ]]; then shasum -a 256; else sha256sum; fi | cut -d ' ' -f 1
}
