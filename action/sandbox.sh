#!/usr/bin/env bash
# Lets mcpvouch make its sandbox on GitHub's Ubuntu, whose AppArmor restricts user namespaces.

# shellcheck source=action/lib.sh
source "$GITHUB_ACTION_PATH/action/lib.sh"

switch=kernel.apparmor_restrict_unprivileged_userns

# GitHub discards its own runner after the job. Any other machine is its owner's to set.
[[ ${RUNNER_ENVIRONMENT:-} == github-hosted && $RUNNER_OS == Linux ]] || exit 0
[[ ${INPUT_SANDBOX:-${MCPVOUCH_SANDBOX:-}} != off && $(sysctl -n "$switch" 2>/dev/null) == 1 ]] || exit 0
# If this fails, mcpvouch says that it has no sandbox, and why.
sudo -n sysctl -w "$switch=0" || echo "cannot set $switch"
