#!/usr/bin/env bash
# Runs mcpvouch and records its exit code, for finish.sh to fail with after the upload.

# shellcheck source=action/lib.sh
source "$GITHUB_ACTION_PATH/action/lib.sh"
# shellcheck source=action/accept.sh
source "$GITHUB_ACTION_PATH/action/accept.sh"

refuse() {
  set_output exit-code 2
  fail "$1"
}

# A category names one set of alerts, so it must be the same from run to run and differ between servers.
default_category() {
  local folder=$PWD name=
  if [[ -n $INPUT_CONFIG || $mode == run ]]; then
    folder=$(cd -- "$(dirname -- "${INPUT_CONFIG:-.}")" && pwd)
    name=/$(basename -- "${INPUT_CONFIG:-mcpvouch.yml}")
  fi
  if [[ -n $server ]]; then
    # Hashed, because a command or an address can hold a secret.
    name=$name/$(printf '%s' "$server" | sha256 | cut -c 1-8)
  fi
  printf '%s\n' "mcpvouch/$mode${folder#"$workspace"}$name"
}

server=$INPUT_COMMAND$INPUT_URL
mode=$INPUT_MODE
if [[ -z $mode ]]; then
  if [[ -n $server ]]; then mode=check; else mode=run; fi
fi
case $mode in
  check) ;;
  run | merge) [[ -z $server ]] || refuse "The inputs 'command' and 'url' belong to the mode check, not $mode." ;;
  *) refuse "The input 'mode' is '$mode'. Use run, check or merge." ;;
esac
case $INPUT_EXPLORE in
  false | '') ;;
  true) [[ $mode == run ]] || refuse "The input 'explore' belongs to the mode run, not $mode." ;;
  *) refuse "The input 'explore' is '$INPUT_EXPLORE'. Use true or false." ;;
esac
case $INPUT_SANDBOX in
  auto | on | off | '') ;;
  *) refuse "The input 'sandbox' is '$INPUT_SANDBOX'. Use auto, on or off." ;;
esac
case $INPUT_UPLOAD_SARIF in
  auto | true | false) ;;
  *) refuse "The input 'upload-sarif' is '$INPUT_UPLOAD_SARIF'. Use auto, true or false." ;;
esac

cd "$GITHUB_WORKSPACE"
workspace=$PWD
cd -- "${INPUT_WORKING_DIRECTORY:-.}" 2>/dev/null ||
  refuse "The input 'working-directory' is '$INPUT_WORKING_DIRECTORY', which is not a folder."

reports=$(mktemp -d "$(absolute "$RUNNER_TEMP")/mcpvouch.XXXXXX")
sarif=$(absolute "${INPUT_SARIF_FILE:-$reports/mcpvouch.sarif}")
junit=$(absolute "${INPUT_JUNIT_FILE:-$reports/mcpvouch.xml}")
json=$(absolute "$reports/mcpvouch.json")
markdown=$(absolute "$reports/mcpvouch.md")
counts=$(absolute "$reports/counts")

outputs=(--sarif "$sarif" --junit "$junit" --json "$json" --markdown "$markdown" --github-output "$counts")
argv=(--values "${INPUT_VALUES:-show}")
option() {
  if [[ -n $2 ]]; then argv+=("$1=$2"); fi
}
option --config "$INPUT_CONFIG"
option --command "$INPUT_COMMAND"
option --url "$INPUT_URL"
option --baseline "$INPUT_BASELINE"
while read -r file; do option --upstream "${file%$'\r'}"; done <<<"$INPUT_UPSTREAM"
# Shards may run with `never` to leave the verdict to this step, which would otherwise take that over.
if [[ $mode == merge && $INPUT_ARGS != *--fail-on* ]]; then INPUT_FAIL_ON=${INPUT_FAIL_ON:-error}; fi
if [[ $mode != merge ]]; then option --sandbox "$INPUT_SANDBOX"; fi
option --fail-on "$INPUT_FAIL_ON"
option --changed-since "$CHANGED_SINCE"
if [[ $INPUT_EXPLORE == true ]]; then argv+=(--explore); fi
if [[ $INPUT_EXPLORE == false && $mode == run ]]; then argv+=(--no-explore); fi
# Last, since its words may include `--`.
if [[ -n $INPUT_ARGS ]]; then argv+=(--more-args "$INPUT_ARGS"); fi

code=0
# Git Bash would rewrite any argument that looks like a Unix path.
MSYS2_ARG_CONV_EXCL='*' "$INPUT_BINARY" "$mode" "${outputs[@]}" "${argv[@]}" || code=$?

# The counts come only with reports, so a file left by an earlier run is never taken for this run's.
if [[ -s $counts ]]; then
  cat "$counts" >>"$GITHUB_OUTPUT"
  cat "$markdown" >>"$GITHUB_STEP_SUMMARY"
  set_output sarif-file "$sarif"
  set_output junit-file "$junit"
  set_output json-file "$json"
  set_output markdown-file "$markdown"
  set_output category "$(default_category)"
  set_output checkout-path "$(absolute "$(checkout_around . || echo "$workspace")")"
  outdated=$(sed -n 's/^outdated_baseline=//p' "$counts")
  if [[ -n $outdated ]]; then
    artifact=mcpvouch-baseline-$(default_category | sha256 | cut -c 1-8)
    leave_new_baseline "$(absolute "$outdated")" "$artifact" "$INPUT_BINARY" "$mode" --accept "${argv[@]}"
  fi
else
  # As after `args: --help`: nothing was checked, so this is no pass.
  if [[ $code == 0 ]]; then code=2; fi
  printf '## mcpvouch\n\nNothing was checked (exit code %s). The log of the step says why.\n' "$code" \
    >>"$GITHUB_STEP_SUMMARY"
fi
set_output exit-code "$code"
