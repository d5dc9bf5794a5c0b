# shellcheck shell=bash disable=SC2154 # The step sets action_root, base, out and scratch.
# `runtime: host`: Dockline gets a venv of its own, and the job's PATH and Python stay as they are.

# The version that the image has comes first. GitHub's runners keep several Pythons in their tool cache.
candidate_pythons() {
  local name
  for name in python3.13 python3.12 python3.11 python3 python; do type -aP "$name" || true; done
  printf '%s\n' "${RUNNER_TOOL_CACHE:-/nonexistent}"/Python/3.{13,12,11}.*/*/{bin/python,python.exe}
  printf '%s\n' "${RUNNER_TOOL_CACHE:-/nonexistent}"/Python/3.*/*/{bin/python,python.exe}
}

make_venv() {
  local candidate
  while IFS= read -r candidate; do
    if "$candidate" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' && "$candidate" -I -m venv --clear "$1"; then
      return
    fi </dev/null >/dev/null 2>&1
  done < <(candidate_pythons)
  refuse 'no Python 3.11 or newer with venv was found; add actions/setup-python with "update-environment: false"'
}

venv_python() {
  if [[ -d $1/Scripts ]]; then echo "$1/Scripts/python.exe"; else echo "$1/bin/python"; fi
}

install_dockline() {
  # The job's choice of index holds, but not its choice of versions or of a place to install to.
  local pip=(env -u PYTHONPATH -u PYTHONHOME -u PIP_CONSTRAINT -u PIP_TARGET -u PIP_PREFIX -u PIP_ROOT PIP_USER=0
    "$(venv_python "$1")" -I -m pip install --quiet --disable-pip-version-check --no-compile)
  attend "${pip[@]}" --require-hashes -r "$action_root/requirements.lock" -r "$action_root/requirements-build.lock" &&
    attend "${pip[@]}" --no-index --no-deps --no-build-isolation "$action_root"
}

# Sets `venv`. Later steps of the job find it ready.
prepare_venv() {
  venv=${RUNNER_TEMP:-$scratch}/dockline-venv-$(cksum <<<"$action_root" | cut -d' ' -f1)
  if [[ ! -e $venv/.complete ]]; then
    make_venv "$venv"
    install_dockline "$venv" || refuse "Dockline could not be installed; see the log of this step"
    touch "$venv/.complete"
  fi
}

run_on_host() {
  local venv job_python
  [[ -z $DOCKLINE_INPUT_IMAGE ]] || refuse 'the input "image" is for "runtime: docker"'
  prepare_venv
  [[ -z $base ]] || export DOCKLINE_BASE=$base
  job_python=${DOCKLINE_PYTHON:-$(type -P python || type -P python3 || true)}
  [[ -z $job_python ]] || export DOCKLINE_PYTHON=$job_python
  # -I keeps the workspace and the job's PYTHONPATH out of Dockline's imports. Agents still get that variable.
  attend env GITHUB_ACTIONS=true GITHUB_OUTPUT="$scratch/outputs" GITHUB_STEP_SUMMARY="$scratch/summary" \
    "$(venv_python "$venv")" -I -m dockline "$1" --out "$out" "${@:2}"
}
