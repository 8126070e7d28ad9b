# shellcheck shell=bash
# For run.sh. Many maintainers have no Linux, so the job makes the baseline that they would get from --accept.

# A summary may have 1 MiB, and the findings have their share.
DIFF_BYTES=80000

# leave_new_baseline FOLDER ARTIFACT COMMAND... The checkout ends up as it was.
leave_new_baseline() {
  local folder=$1 artifact=$2 work shown
  shift 2
  work=$(mktemp -d "$(absolute "$RUNNER_TEMP")/mcpvouch-baseline.XXXXXX")
  cp -R -- "$folder" "$work/old"
  MSYS2_ARG_CONV_EXCL='*' "$@" >"$work/log" 2>&1 || true
  mv -- "$folder" "$work/new"
  cp -R -- "$work/old" "$folder"
  if diff -rq "$work/old" "$work/new" >/dev/null; then return; fi

  set_output baseline-folder "$work/new"
  set_output baseline-artifact "$artifact"
  shown=$(printf '%q' "${folder#"$(absolute "$GITHUB_WORKSPACE")"/}")
  {
    printf '\n### The baseline is out of date\n\n'
    # shellcheck disable=SC2016 # The backticks are Markdown.
    printf 'If the change is intended, run `mcpvouch run --accept`, or take the new baseline from this job, and commit it:\n\n'
    printf '    rm -r %s\n    gh run download %s --name %s --dir %s\n' "$shown" "$GITHUB_RUN_ID" "$artifact" "$shown"
    if [[ $INPUT_VALUES != hide ]]; then
      # Each line is JSON after a sign, so none can close the block.
      printf '\n<details open><summary>What it changes</summary>\n\n```diff\n'
      (cd "$work" && diff -ruN --strip-trailing-cr -x replies.json old new || true) |
        sed -e '/^diff /d' -e 's/^\([-+]\{3\} [^[:space:]]*\).*/\1/' >"$work/diff"
      head -c "$DIFF_BYTES" "$work/diff"
      printf '\n```\n\n</details>\n'
    fi
  } >>"$GITHUB_STEP_SUMMARY"
}
