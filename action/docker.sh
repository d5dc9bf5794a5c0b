# shellcheck shell=bash disable=SC2154,SC2034 # The step sets action_root, base, out and scratch, and reads built_image.
# `runtime: docker`.

# Adds `--env NAME` to `options` for each name. Docker takes the value from its own environment.
pass_variables() {
  local names name
  read -r -a names <<<"${DOCKLINE_INPUT_ENV//[$',\r\n']/ }"
  for name in "${names[@]}"; do
    [[ $name =~ ^[A-Za-z_][A-Za-z0-9_]*$ ]] ||
      refuse "the input \"env\" takes names only; give the values under the step's own \"env\""
  done
  for name in "${names[@]}"; do
    printenv "$name" >/dev/null || echo "warning: the input \"env\" names $name, which is not set"
    options+=(--env "$name")
  done
}

# What a developer's checkout builds the same image from. The runner unpacks an action to _actions/OWNER/NAME/REF;
# `github.action_ref` would name the outer action when this one is used inside another.
build_context() {
  local workspace
  workspace=$(pwd -P)
  if [[ $action_root/ == "$workspace"/* ]]; then
    echo ".${action_root#"$workspace"}"
  elif [[ $GITHUB_ACTION_PATH =~ /_actions/([^/]+/[^/]+)/(.+)$ ]]; then
    echo "${GITHUB_SERVER_URL:-https://github.com}/${BASH_REMATCH[1]}.git#${BASH_REMATCH[2]}"
  else
    echo "$action_root"
  fi
}

# Sets `built_image` to a tag, since some engines cannot run an image by the id that their build reports. The tag is
# this step's alone, as jobs may share an engine.
build_image() {
  local status=0 tag=dockline-action:${scratch##*.}
  echo "::group::Build the Dockline image"
  attend docker build --tag "$tag" "$action_root" || status=$?
  echo "::endgroup::"
  ((status == 0)) || refuse "the image could not be built; see the log of this step"
  built_image=$tag
}

run_in_docker() {
  local image=$DOCKLINE_INPUT_IMAGE network=${DOCKLINE_INPUT_NETWORK:-none} options typed_image reports target=/out
  [[ $network =~ ^[A-Za-z0-9][A-Za-z0-9_.:-]*$ ]] || refuse 'the input "network" is not the name of a network'
  [[ $image =~ ^([A-Za-z0-9][A-Za-z0-9_./:@-]*)?$ ]] || refuse 'the input "image" is not the name of an image'
  options=(--rm --network "$network")
  pass_variables
  command -v docker >/dev/null || refuse 'this runner has no Docker; use "runtime: host"'

  typed_image=$image
  if [[ -z $image ]]; then
    build_image
    image=$built_image
    typed_image="\"\$(docker build -q $(quoted "$(build_context)"))\""
  fi
  local typed="docker run ${options[*]} --user \"\$(id -u):\$(id -g)\" -v \"\$PWD:/work\" $typed_image"

  # The folder for the reports has its own mount, since it may lie outside the workspace.
  reports=$(CDPATH="" cd -- "$out" && pwd -P)
  # Commands print the paths of the cases that they save there, and those should hold outside the container too.
  [[ $1 =~ ^(run|check)$ || $reports != "$(pwd -P)"/* ]] || target=${reports#"$(pwd -P)"/}
  [[ -z $base ]] || options+=(--volume "$base:/base:ro" --env DOCKLINE_BASE=/base)
  attend docker run "${options[@]}" --user "$(id -u):$(id -g)" --cap-drop ALL --security-opt no-new-privileges \
    --volume "$PWD:/work" --workdir /work --volume "$reports:/out" --volume "$scratch:/github" \
    --env GITHUB_ACTIONS=true --env GITHUB_WORKSPACE=/work \
    --env GITHUB_OUTPUT=/github/outputs --env GITHUB_STEP_SUMMARY=/github/summary \
    --env "DOCKLINE_COMMAND=${DOCKLINE_COMMAND:-$typed}" --env "DOCKLINE_QUIET=$DOCKLINE_QUIET" \
    "$image" "$1" --out "$target" "${@:2}"
}
