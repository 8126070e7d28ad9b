#!/usr/bin/env bash
# Sets the output `upload` when the SARIF report should go to code scanning.

# shellcheck source=action/lib.sh
source "$GITHUB_ACTION_PATH/action/lib.sh"

if [[ $EXHAUSTIVE != true ]]; then
  notice "The SARIF report was not uploaded: some tests went unchecked or were left out, and an upload would close their alerts."
  exit
fi

# A refused upload-sarif leaves an error and several warnings on a green run, so ask first.
# Only 403 is a refusal: a repository with no analysis yet answers 404.
if [[ $INPUT_UPLOAD_SARIF == auto ]]; then
  status=$(printf 'Authorization: Bearer %s\n' "$TOKEN" |
    curl --silent --max-time 20 --header @- --output /dev/null --write-out '%{http_code}' \
      "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/code-scanning/analyses?per_page=1") || true
  if [[ $status == 403 ]]; then
    notice "The SARIF report was not uploaded: code scanning is off for this repository, or the job lacks the permission 'security-events: write'. Set 'upload-sarif: false' to stop trying."
    exit
  fi
fi
set_output upload true
