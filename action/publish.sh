#!/usr/bin/env bash
# The last step, and the only one that holds the input `token`. It never fails, and warns at most once.
set -eo pipefail

# shellcheck source=action/step.sh
source "$(dirname "${BASH_SOURCE[0]}")/step.sh"
# shellcheck source=action/host.sh
source "$action_root/action/host.sh"

export -n DOCKLINE_INPUT_TOKEN

conclude() {
  local status=$?
  set +e
  # Dockline's own last line is already inert.
  [[ -n $cause || ! -s $scratch/errors ]] || cause=$(tail -n 1 "$scratch/errors" | tr -d '\r')
  ((status == 0)) || cause=${cause:-"it ended with exit code $status"}
  cause=${cause#warning: }
  [[ -z $cause ]] || echo "::warning title=Dockline could not publish::${cause//\%/%25}. The verdict stands."
  [[ -z $scratch ]] || rm -rf "$scratch"
  exit 0
}

# The same on each push, and different for each job, leg of a matrix, command and suite.
default_name() {
  local name="$GITHUB_WORKFLOW / $GITHUB_JOB"
  [[ ${DOCKLINE_JOB_INDEX:-0} == 0 ]] || name+=" $((DOCKLINE_JOB_INDEX + 1))"
  read_command || true
  [[ $subcommand == run ]] || name+=" / $subcommand"
  [[ ${suite#"$PWD"/} == dockline.yaml ]] || name+=" / ${suite#"$PWD"/}"
  echo "$name"
}

# It sees the reports and the event, and nothing of the checkout.
publish_in_docker() {
  local name options=(--env GITHUB_WORKSPACE=/work --env GITHUB_EVENT_PATH=/github/event.json)
  for name in GITHUB_{TOKEN,API_URL,SERVER_URL,REPOSITORY,SHA,RUN_ID,EVENT_NAME} {HTTPS,NO}_PROXY {https,no}_proxy; do
    options+=(--env "$name")
  done
  [[ ! -f $GITHUB_EVENT_PATH ]] || cp "$GITHUB_EVENT_PATH" "$scratch/event.json"
  GITHUB_TOKEN=$DOCKLINE_INPUT_TOKEN attend docker run --rm --network host --user "$(id -u):$(id -g)" --read-only \
    --cap-drop ALL --security-opt no-new-privileges --volume "$reports:/out:ro" --volume "$scratch:/github:ro" \
    "${options[@]}" "$DOCKLINE_BUILT_IMAGE" publish --out /out "$@" 2>"$scratch/errors"
}

forget_programs_of_workspace() {
  local entries entry kept=""
  IFS=: read -r -a entries <<<"$PATH"
  for entry in "${entries[@]}"; do
    [[ $entry != /* || $entry/ == "$PWD"/* ]] || kept+=:$entry
  done
  PATH=${kept#:}
}

publish_on_host() {
  prepare_venv
  GITHUB_TOKEN=$DOCKLINE_INPUT_TOKEN GITHUB_ACTIONS=false \
    attend "$(venv_python "$venv")" -I -m dockline publish --out "$reports" "$@" 2>"$scratch/errors"
}

begin conclude
forget_programs_of_workspace
make_scratch
reports=$scratch
[[ -z $DOCKLINE_GATE_REPORT ]] || reports=$(CDPATH="" cd -- "$out" && pwd -P)
arguments=("--name=${DOCKLINE_INPUT_NAME:-$(default_name)}" "--verdict=${DOCKLINE_GATE_VERDICT:-error}")
# Never the image of the input `image`, which may be built from the pull request.
if [[ -n $DOCKLINE_BUILT_IMAGE ]]; then publish_in_docker "${arguments[@]}"; else publish_on_host "${arguments[@]}"; fi
