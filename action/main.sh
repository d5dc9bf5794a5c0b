#!/usr/bin/env bash
# The gate: the step between base.sh and publish.sh. It runs the repository's code, so it is given no token.
set -eo pipefail

# shellcheck source=action/step.sh
source "$(dirname "${BASH_SOURCE[0]}")/step.sh"
# shellcheck source=action/docker.sh
source "$action_root/action/docker.sh"
# shellcheck source=action/host.sh
source "$action_root/action/host.sh"

runtime=${DOCKLINE_INPUT_RUNTIME:-docker}
base=$DOCKLINE_BASE_FOLDER built_image="" out_is_read=""
unset DOCKLINE_BASE
export DOCKLINE_QUIET=${DOCKLINE_QUIET:-true}

remove_reports() {
  [[ -n $out_is_read ]] || rm -f -- "$out"/{report.json,report.html,report.sarif,junit.xml,summary.md}
}

told() {
  [[ ! -f $scratch/outputs ]] || sed -n "s/^$1=//p" "$scratch/outputs" | tail -n 1
}

# However the step ends, it passes only if Dockline both exited with 0 and said "pass".
conclude() {
  local status=$? verdict passed=0 failed=0 total=0 report=""
  set +e
  verdict=$(told verdict)
  case $status:$verdict in
  0:pass | [1-9]*:fail | [1-9]*:review | [1-9]*:error)
    passed=$(told passed) failed=$(told failed) total=$(told total)
    [[ -z $(told report) ]] || report=$out/report.json
    cat "$scratch/summary" >>"${GITHUB_STEP_SUMMARY:-/dev/null}"
    ;;
  *)
    verdict=error
    cause=${cause:-"the command ended with exit code $status and no verdict to match; see the log of this step"}
    ((status > 1)) || status=3
    remove_reports 2>/dev/null
    echo "::error title=Dockline could not run::$cause"
    printf '## Dockline: ❌ could not run\n\n%s\n' "$cause" >>"${GITHUB_STEP_SUMMARY:-/dev/null}"
    ;;
  esac
  printf '%s\n' "verdict=$verdict" "passed=$passed" "failed=$failed" "total=$total" "report=${report//[$'\r\n']/}" \
    "built-image=$built_image" >>"${GITHUB_OUTPUT:-/dev/null}"
  [[ -z $base ]] || rm -rf "$base"
  [[ -z $scratch ]] || rm -rf "$scratch"
  exit "$status"
}

spare_reports_that_are_read() {
  local word
  [[ $subcommand != run ]] || ! has_option --resume || out_is_read=1
  [[ $subcommand =~ ^(compare|merge)$ ]] || return 0
  for word in "${words[@]}"; do
    if [[ $word -ef $out || $word -ef $out/report.json ]]; then
      out_is_read=1
      refuse 'the command would overwrite a report that it reads; name another folder with the input "out"'
    fi
  done
}

# An absolute path in the workspace becomes a relative one, which means the same in the container and on a
# developer's machine.
read_arguments() {
  local position
  read_command || refuse 'the input "args" has a quote that is never closed, or ends in a backslash'
  spare_reports_that_are_read
  ! has_option --out || refuse 'name the folder for the reports with the input "out", not in "args"'
  if [[ $subcommand =~ ^(run|audit|mutate|fuzz)$ && ${suite#"$PWD"/} != dockline.yaml ]]; then
    words=(--suite "$suite" "${words[@]}")
  fi
  [[ -z $DOCKLINE_INPUT_REPEAT ]] || words+=("--repeat=$DOCKLINE_INPUT_REPEAT")
  [[ -z $DOCKLINE_INPUT_MIN_PASS ]] || words+=("--min-pass=$DOCKLINE_INPUT_MIN_PASS")
  for position in "${!words[@]}"; do
    words[position]=${words[position]#"$PWD"/}
  done
}

begin conclude
read_arguments
{ mkdir -p -- "$out" && remove_reports; } 2>/dev/null || refuse 'reports cannot be written to the folder of the input "out"'
make_scratch
touch "$scratch/outputs" "$scratch/summary"
# Other commands may be reading the traces of an earlier step.
[[ $subcommand != run || -n $out_is_read ]] || rm -f -- "$out/traces.jsonl"
[[ -z $DOCKLINE_BASE_CAUSE ]] || refuse "$DOCKLINE_BASE_CAUSE"

case $runtime in
docker) run_in_docker "$subcommand" "${words[@]}" ;;
host) run_on_host "$subcommand" "${words[@]}" ;;
*) refuse 'the input "runtime" is "docker" or "host"' ;;
esac
