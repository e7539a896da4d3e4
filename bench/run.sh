#!/usr/bin/env bash
# Runs the benchmarks in the build folder $1: the standard set, `micro [FLAG...]`, `load [FLAG...]` or `history [TEXT]`.
set -euo pipefail

build=$(realpath "$1")
shift
# On the checkout's disk, because /tmp may be memory, where a sync costs nothing.
export TMPDIR=$build/bench-data
mkdir -p "$TMPDIR"

case ${1-} in
  micro) exec "$build/micro_bench" "${@:2}" ;;
  load) exec "$build/load_bench" "${@:2}" ;;
  history) exec "$(dirname "$0")/history/run.sh" "$build" "${@:2}" ;;
  '')
    "$build/micro_bench"
    "$build/load_bench" --rate 10000 --seconds 30
    "$build/load_bench" --rate 100000 --seconds 30
    "$build/load_bench" --rate 300000 --seconds 60
    "$build/load_bench" --rate 100000 --jobs 1000000 --seconds 20
    "$build/load_bench" --rate 50000 --jobs 100000 --seconds 10 --burst
    ;;
  *)
    echo "usage: ./dev bench [micro [FLAG...] | load [--help | FLAG...] | history [TEXT]]" >&2
    exit 2
    ;;
esac
