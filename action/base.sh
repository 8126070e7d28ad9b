#!/usr/bin/env bash
# Sets the output `commit` to what a pull request or a merge queue is compared with, and fetches it if the checkout lacks it.

# shellcheck source=action/lib.sh
source "$GITHUB_ACTION_PATH/action/lib.sh"

# How far back the place is looked for where a branch left its base.
depth=200

# Named, a checkout is read whoever owns it. In a `container:` job that is another user.
git() {
  command git --git-dir=.git --work-tree=. "$@"
}

give_up() {
  notice "Findings are not moved to the lines that this pull request changes: $1."
  exit 0
}
whole_history="'fetch-depth: 0' on the checkout avoids the fetch"

# fetch DEPTH COMMIT...: a depth would cut a complete history short.
fetch() {
  local limit=--depth=$1
  [[ $(git rev-parse --is-shallow-repository) == true ]] || limit=--quiet
  git -c http.lowSpeedLimit=1000 -c http.lowSpeedTime=30 \
    fetch --quiet --no-tags --no-recurse-submodules "$limit" origin "${@:2}"
}

# fetch_files BASE: what a comparison with BASE needs, in the submodules too.
fetch_files() {
  local old_mode new_mode old path
  # A partial clone fetches the old files only now, while the token is at hand.
  git diff --numstat --find-renames "$1" -- >/dev/null || return 1
  git diff --raw -z --no-abbrev --no-renames --ignore-submodules=none "$1" -- |
    while IFS=' ' read -r -d '' old_mode new_mode old _ && IFS= read -r -d '' path; do
      [[ $old_mode$new_mode == :160000160000 && -e $path/.git ]] || continue
      (cd "./$path" && { git cat-file -e "$old" 2>/dev/null || fetch 1 "$old"; } && fetch_files "$old") </dev/null ||
        notice "Findings are not moved to the changed lines of a submodule: its earlier commit $old could not be fetched."
    done
}

# run.sh names a wrong folder or suite.
cd "$GITHUB_WORKSPACE"
cd -- "${INPUT_WORKING_DIRECTORY:-.}" 2>/dev/null || exit 0
# The input `binary` may name a release that is older than the flag.
[[ $("$INPUT_BINARY" run --help) == *--changed-since* ]] || exit 0

checkout=$(checkout_around "$(dirname -- "${INPUT_CONFIG:-.}")" || checkout_around .) ||
  give_up "the workspace is no git checkout. actions/checkout makes one only where git 2.18 or later is installed"
# The event's commits are those of the outermost repository.
cd "$checkout"
submodules=()
while [[ ! $PWD -ef $GITHUB_WORKSPACE ]] && outer=$(checkout_around ..) &&
  [[ $(cd "$outer" && git ls-files --stage -- "${checkout#"$outer"/}") == 160000* ]]; do
  submodules=("${checkout#"$outer"/}" ${submodules[@]+"${submodules[@]}"})
  checkout=$outer
  cd "$checkout"
done
head=$(git rev-parse --verify HEAD) || give_up "git cannot read the checkout. The log has its reason"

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
if [[ -n $HEAD_COMMIT && $parents == *$'\n'"$HEAD_COMMIT" ]]; then
  # GitHub's trial merge. Its first parent may be newer than the base that the event names.
  base=${parents%%$'\n'*}
  git cat-file -e "$base" 2>/dev/null || fetch 1 "$base" ||
    give_up "the base commit could not be fetched. $whole_history"
else
  problem="the branch does not meet its base within $depth commits"
  git merge-base "$BASE_COMMIT" HEAD >/dev/null 2>&1 || fetch "$depth" "$BASE_COMMIT" "$head" ||
    problem="the base commit could not be fetched"
  base=$(git merge-base "$BASE_COMMIT" HEAD 2>/dev/null) || base=
  if [[ -n $HEAD_COMMIT && ($base == "$head" || ${GITHUB_EVENT_NAME:-} == pull_request_target) ]] &&
    ! git merge-base --is-ancestor "$HEAD_COMMIT" HEAD 2>/dev/null; then
    message="This run did not see the pull request's change: the base branch is checked out, as it is by default under 'pull_request_target'. Its verdict is about the base. Run the check on 'pull_request'."
    annotate warning "$message"
    printf '\n> [!WARNING]\n> %s\n' "$message" >>"$GITHUB_STEP_SUMMARY"
    exit 0
  fi
  [[ -n $base ]] || give_up "$problem. $whole_history"
fi
fetch_files "$base" || give_up "the base commit's files could not be fetched"
for path in ${submodules[@]+"${submodules[@]}"}; do
  if ! base=$(git rev-parse --verify --quiet "$base:$path") || ! cd "./$path" || ! git cat-file -e "$base" 2>/dev/null; then
    give_up "the submodule that holds the server has no earlier commit to compare with"
  fi
done
set_output commit "$base"
