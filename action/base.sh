#!/usr/bin/env bash
# Sets the output `commit` to what a pull request is compared with, and fetches it if the checkout lacks it.

# shellcheck source=action/lib.sh
source "$GITHUB_ACTION_PATH/action/lib.sh"

# How far back the place is looked for where a branch left its base.
depth=200

give_up() {
  notice "Findings are not moved to the lines that this pull request changes: $1. 'fetch-depth: 0' on the checkout avoids the fetch."
  exit 0
}

# fetch DEPTH COMMIT...: a depth would cut a complete history short.
fetch() {
  local limit=--depth=$1
  [[ $(git rev-parse --is-shallow-repository) == true ]] || limit=--quiet
  git -c http.lowSpeedLimit=1000 -c http.lowSpeedTime=30 \
    fetch --quiet --no-tags --no-recurse-submodules "$limit" origin "${@:2}"
}

# run.sh names a wrong folder or suite.
cd "$GITHUB_WORKSPACE"
cd -- "${INPUT_WORKING_DIRECTORY:-.}" 2>/dev/null || exit 0
suite_folder=$(dirname -- "${INPUT_CONFIG:-.}")
if git -C "$suite_folder" rev-parse --git-dir >/dev/null 2>&1; then cd -- "$suite_folder"; fi

# The input `binary` may name a release that is older than the flag.
[[ $("$INPUT_BINARY" run --help) == *--changed-since* ]] || exit 0
head=$(git rev-parse --verify HEAD) || give_up "git cannot read the checkout"

export GIT_TERMINAL_PROMPT=0
# For a checkout with `persist-credentials: false`. The token is in no file and no command line.
if ! git config --get-urlmatch http.extraheader "$GITHUB_SERVER_URL/" >/dev/null; then
  count=${GIT_CONFIG_COUNT:-0}
  credentials=$(printf 'x-access-token:%s' "$TOKEN" | base64 | tr -d '\r\n')
  export GIT_CONFIG_COUNT=$((count + 1)) "GIT_CONFIG_KEY_$count=http.$GITHUB_SERVER_URL/.extraheader" \
    "GIT_CONFIG_VALUE_$count=Authorization: Basic $credentials"
fi

# A shallow checkout hides a commit's parents from every command but this one.
parents=$(git cat-file commit HEAD | sed -n '1,/^$/s/^parent //p')
if [[ $parents == *$'\n'"$HEAD_COMMIT" ]]; then
  # GitHub's trial merge. Its first parent may be newer than the base that the event names.
  base=${parents%%$'\n'*}
  git cat-file -e "$base" 2>/dev/null || fetch 1 "$base" || give_up "the base commit could not be fetched"
else
  if ! git merge-base "$BASE_COMMIT" HEAD >/dev/null 2>&1; then
    fetch "$depth" "$BASE_COMMIT" "$head" || give_up "the base commit could not be fetched"
  fi
  base=$(git merge-base "$BASE_COMMIT" HEAD) || give_up "the branch does not meet its base within $depth commits"
fi
# A partial clone fetches the old files only now, while the token is at hand.
git diff --numstat --find-renames "$base" -- >/dev/null || give_up "the base commit's files could not be fetched"
set_output commit "$base"
