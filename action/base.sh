#!/usr/bin/env bash
# The first step: exports the base commit. It gives the gate a `folder`, or the `cause` for which the gate must fail.
# It is a step of its own so that the gate's step never holds the token.
set -eo pipefail

# shellcheck source=action/step.sh
source "$(dirname "${BASH_SOURCE[0]}")/step.sh"

export -n DOCKLINE_INPUT_BASE_TOKEN
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_OBJECT_DIRECTORY
base=${DOCKLINE_INPUT_BASE:-auto} folder=""
or_none='or set "base: none" to go without the comparison'

conclude() {
  local status=$?
  set +e
  ((status == 0)) || cause=${cause:-"the base could not be exported; see the log of this step, $or_none"}
  [[ -z $scratch ]] || rm -rf "$scratch"
  printf '%s\n' "folder=$folder" "cause=$cause" >>"${GITHUB_OUTPUT:-/dev/null}"
  exit 0
}

# Only ever reads. In a partial clone, even a look at a missing object would otherwise fetch it.
in_checkout() {
  GIT_NO_LAZY_FETCH=1 git --no-replace-objects -c protocol.allow=never --git-dir "$checkout/.git" "$@"
}

# All the work is done in a repository of our own, which has none of the checkout's settings.
in_scratch() {
  git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c gc.auto=0 -c maintenance.auto=false \
    --git-dir "$scratch/git" "$@"
}

# The workspace or, after a checkout with `path`, the folder in it that holds the suite.
find_checkout() {
  checkout=.
  [[ -e .git ]] || checkout=$(dirname -- "./${suite#"$PWD"/}")
  while [[ ! -e $checkout/.git && $checkout == ./* ]]; do checkout=$(dirname -- "$checkout"); done
  [[ -e $checkout/.git && $checkout/ != */../* && -n $(command -v git) ]] ||
    refuse "the base needs git and a git checkout; install git and use actions/checkout before this step, $or_none"
}

# From the commit's own text, since a shallow clone says that it has no parents.
parent_of_head() {
  in_checkout cat-file commit HEAD | sed -n '1,/^$/s/^parent //p' | sed -n "$1p"
}

# Sets `wanted` to a commit's hash or, if the checkout does not know the ref, to its name on the server.
choose_commit() {
  wanted=$base
  if [[ $base == auto ]]; then
    wanted=$DOCKLINE_EVENT_BASE
    # The merge commit may be built on a newer base than the event names.
    if [[ $GITHUB_EVENT_NAME == pull_request && $(parent_of_head 2) == "${DOCKLINE_EVENT_HEAD:-none}" ]]; then
      wanted=$(parent_of_head 1)
    fi
  elif [[ $base =~ ^HEAD[~^]1?$ ]]; then
    wanted=$(parent_of_head 1)
  fi
  [[ -n $wanted && $wanted != [-+]* ]] || refuse 'the input "base" is "auto", "none", a branch, a tag or a commit'
  wanted=$(in_checkout rev-parse --quiet --verify "$wanted^{commit}" 2>/dev/null || echo "${wanted#origin/}")
  git check-ref-format --allow-onelevel "$wanted" ||
    refuse 'the checkout has no commit by the name in the input "base"; give actions/checkout "fetch-depth: 0"'
}

# Git asks the helper only for this GitHub server. The empty one keeps the job's own helpers from storing the token.
fetch_commit() {
  local origin credentials=()
  # shellcheck disable=SC2016 # The helper's shell expands it.
  local helper='!f() { echo username=x-access-token; echo "password=$DOCKLINE_FETCH_TOKEN"; }; f'
  if [[ -n $DOCKLINE_INPUT_BASE_TOKEN && -n $GITHUB_SERVER_URL ]]; then
    credentials=(-c credential.helper= -c "credential.$GITHUB_SERVER_URL.helper=$helper")
  fi
  origin=$(in_checkout config remote.origin.url) &&
    DOCKLINE_FETCH_TOKEN=$DOCKLINE_INPUT_BASE_TOKEN GIT_TERMINAL_PROMPT=0 in_scratch "${credentials[@]}" \
      -c http.lowSpeedLimit=1 -c http.lowSpeedTime=60 fetch --quiet --no-tags --depth 1 -- "$origin" "$wanted" </dev/null
}

# Not `git archive`, which leaves out and rewrites files as the commit's attributes say.
export_commit() {
  rm -rf "$scratch/tree" "$scratch/git/index" && mkdir -p "$scratch/tree/$checkout" &&
    commit=$(in_scratch rev-parse --quiet --verify "$1^{commit}") &&
    in_scratch --work-tree "$scratch/tree/$checkout" -c core.sparseCheckout=false read-tree "$commit" &&
    in_scratch --work-tree "$scratch/tree/$checkout" checkout-index --all
}

begin conclude
read_command || exit 0
[[ $base != none && $subcommand =~ ^(run|check)$ ]] && ! has_option --base || exit 0
if [[ $base == auto ]]; then
  [[ $GITHUB_EVENT_NAME =~ ^(pull_request|merge_group)$ ]] || exit 0
  if [[ -z $DOCKLINE_EVENT_BASE ]]; then
    # GitHub's own events always name one.
    echo '::warning title=Dockline has no base::The event names no base commit, so a loosened gate goes unnoticed.' \
      'Name one with the input "base".'
    exit 0
  fi
fi

find_checkout
choose_commit
make_scratch
GIT_DEFAULT_HASH=$(in_checkout config extensions.objectFormat || echo sha1) git init --quiet --bare --template= "$scratch/git"
mkdir "$scratch/git/info"
# This file overrules every .gitattributes, so each file has the bytes that were committed.
echo '* -text -eol -ident -filter -working-tree-encoding' >"$scratch/git/info/attributes"

objects=$(CDPATH="" cd -- "$(in_checkout rev-parse --git-path objects)" && pwd)
if ! GIT_OBJECT_DIRECTORY=$objects export_commit "$wanted" 2>/dev/null; then
  fetch_commit || refuse "the base could not be fetched; check the input \"base\", give the job \"contents: read\" or \
actions/checkout \"fetch-depth: 0\", $or_none"
  export_commit FETCH_HEAD
fi
mv "$scratch/tree" "$scratch-base"
folder=$scratch-base
echo "The base is commit $commit."
