# shellcheck shell=bash disable=SC2034 # The steps use these variables.
# What the action's three steps share. They keep to bash 3.2, which macOS has.

suite=${DOCKLINE_INPUT_SUITE:-dockline.yaml}
out=${DOCKLINE_INPUT_OUT:-dockline-out}
action_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
scratch="" child="" cause=""

# shellcheck source=action/words.sh
source "$action_root/action/words.sh"

# Causes never repeat an input: it could be a secret, or read as a workflow command.
refuse() {
  cause=$1
  exit 2
}

# In the background, since bash hears of a cancelled job only while it waits.
attend() {
  "$@" &
  child=$!
  wait "$child"
}

cancel() {
  trap '' INT TERM
  cause="the step was cancelled"
  [[ -z $child ]] || { kill -TERM "$child" 2>/dev/null && wait "$child"; } || true
  exit "$1"
}

# The argument names the function that runs however the step ends.
begin() {
  # shellcheck disable=SC2064 # The name is known now.
  trap "$1" EXIT
  trap 'cancel 130' INT
  trap 'cancel 143' TERM
  cd "${GITHUB_WORKSPACE:-.}" || refuse "the workspace is missing"
}

make_scratch() {
  scratch=$(mktemp -d "${RUNNER_TEMP:-/tmp}/dockline.XXXXXX")
}

# Sets `subcommand` and `words` from the input `args`, and fails as `split_words` does.
read_command() {
  subcommand=run
  split_words "$DOCKLINE_INPUT_ARGS" || return
  if [[ ${#words[@]} -gt 0 && ${words[0]} != -* ]]; then
    subcommand=${words[0]}
    words=("${words[@]:1}")
  fi
}

has_option() {
  local word
  for word in "${words[@]}"; do
    [[ ${word%%=*} != "$1" ]] || return 0
  done
  return 1
}
