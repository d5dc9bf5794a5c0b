#!/bin/sh
# The image's entry point: `dockline`, with `run` as its default command.
set -eu

[ "${1-}" != dockline ] || shift
case ${1-} in
--help | --version) exec dockline "$@" ;;
"" | -*) set -- run "$@" ;;
esac

# Under --read-only, Docker leaves only /dev/shm writable. An arbitrary --user has no home.
[ -w "${TMPDIR:-/tmp}" ] || export TMPDIR=/dev/shm
[ -w "${HOME:-/}" ] || export HOME="${TMPDIR:-/tmp}"

# An empty mount is a repository with no suite, such as a mistyped path, and must not pass on the example's merits.
nothing_is_mounted() {
  [ "$PWD" = /work ] && [ -z "$(ls -A)" ] && ! cut -d' ' -f5 /proc/self/mountinfo | grep -qx /work
}

lacks_a_place_for_reports() {
  case $1 in run | check | audit | mutate | fuzz | merge | compare) ;; *) return 1 ;; esac
  for word; do
    case $word in --out | --out=* | --help) return 1 ;; esac
  done
  if [ -e dockline-out ]; then [ ! -w dockline-out ]; else [ ! -w . ]; fi
}

if [ "$1" != publish ] && nothing_is_mounted; then
  cd "$(mktemp -d)"
  cp -R /opt/example/. .
  case $1 in
  check | convert | explain | schema) ;;
  *) echo "note: no repository is mounted at /work, so this is the bundled example suite" >&2 ;;
  esac
elif lacks_a_place_for_reports "$@"; then
  echo "warning: user $(id -u) cannot write to dockline-out, so this run's reports are not kept;" \
    "to keep them, mount it writable and pass --user \"\$(id -u):\$(id -g)\" to docker run" >&2
  command=$1
  shift
  set -- "$command" --out "$(mktemp -d)" "$@"
fi
exec dockline "$@"
