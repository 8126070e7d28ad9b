# shellcheck shell=bash
# Sourced by the scripts that run several checks. Each sets `pipefail`, and ends with `all_passed`.

status=0

# check WHAT COMMAND...: prints one line with the result, then the command's output if it failed.
check() {
  local output
  if output=$("${@:2}" 2>&1 | cat -v); then
    echo "${0##*/}: ok: $1"
  else
    echo "${0##*/}: FAILED: $1"
    # The output may quote a hostile server, so a runner must find no command in it.
    sed 's/##\[/## [/g; s/^/  | /' <<<"$output"
    status=1
  fi
}

all_passed() {
  return "$status"
}
