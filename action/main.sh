#!/usr/bin/env bash
# The action's one step. It keeps to bash 3.2, which macOS has.
set -eo pipefail

suite=${DOCKLINE_INPUT_SUITE:-dockline.yaml}
out=${DOCKLINE_INPUT_OUT:-dockline-out}
runtime=${DOCKLINE_INPUT_RUNTIME:-docker}
action_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
scratch="" child="" cause=""

# shellcheck source=action/words.sh
source "$action_root/action/words.sh"
# shellcheck source=action/docker.sh
source "$action_root/action/docker.sh"
# shellcheck source=action/host.sh
source "$action_root/action/host.sh"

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

remove_reports() {
  rm -f -- "$out/report.json" "$out/junit.xml" "$out/summary.md"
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
    >>"${GITHUB_OUTPUT:-/dev/null}"
  [[ -z $scratch ]] || rm -rf "$scratch"
  exit "$status"
}

# Sets `subcommand` and `words` from the inputs. An absolute path in the workspace becomes a relative one, which
# means the same in the container and on a developer's machine.
read_arguments() {
  local position
  split_words "$DOCKLINE_INPUT_ARGS" || refuse 'the input "args" has a quote that is never closed, or ends in a backslash'
  subcommand=run
  if [[ ${#words[@]} -gt 0 && ${words[0]} != -* ]]; then
    subcommand=${words[0]}
    words=("${words[@]:1}")
  fi
  [[ ${suite#"$PWD"/} == dockline.yaml ]] || words=(--suite "$suite" "${words[@]}")
  for position in "${!words[@]}"; do
    [[ ${words[position]%%=*} != --out ]] || refuse 'name the folder for the reports with the input "out", not in "args"'
    words[position]=${words[position]#"$PWD"/}
  done
}

trap conclude EXIT
trap 'cancel 130' INT
trap 'cancel 143' TERM

cd "${GITHUB_WORKSPACE:-.}"
{ mkdir -p -- "$out" && remove_reports; } 2>/dev/null || refuse 'reports cannot be written to the folder of the input "out"'
scratch=$(mktemp -d "${RUNNER_TEMP:-/tmp}/dockline.XXXXXX")
touch "$scratch/outputs" "$scratch/summary"
read_arguments
# Other commands may be reading the traces of an earlier step.
[[ $subcommand != run ]] || rm -f -- "$out/traces.jsonl"

case $runtime in
docker) run_in_docker "$subcommand" "${words[@]}" ;;
host) run_on_host "$subcommand" "${words[@]}" ;;
*) refuse 'the input "runtime" is "docker" or "host"' ;;
esac
