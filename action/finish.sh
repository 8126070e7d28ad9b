#!/usr/bin/env bash
# Fails the step if the run failed, or if an upload that was required did.

# shellcheck source=action/lib.sh
source "$GITHUB_ACTION_PATH/action/lib.sh"

code=$EXIT_CODE
if [[ $UPLOAD_OUTCOME == failure ]]; then
  message="The SARIF report was not uploaded: code scanning refused it. The job needs 'security-events: write', and in a private repository also 'actions: read' and Code Security."
  if [[ $INPUT_UPLOAD_SARIF == true ]]; then
    annotate error "$message"
    if [[ $code == 0 ]]; then code=1; fi
  else
    notice "$message Set 'upload-sarif: false' to stop trying."
  fi
fi

case $EXIT_CODE in
  0) ;;
  1) echo "mcpvouch has findings. The job summary lists them." ;;
  2) annotate error "mcpvouch checked nothing: an input or the suite is wrong, or selects no test. The log says which." ;;
  3) echo "mcpvouch did not finish: a call got no reply. The job summary says which." ;;
  *) annotate error "mcpvouch stopped with the exit code $EXIT_CODE." ;;
esac
exit "$code"
