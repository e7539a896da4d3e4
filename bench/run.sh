#!/usr/bin/env bash
# Runs the benchmarks in the build folder $1: all of them, or the one that $2 names.
set -euo pipefail

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
build=$(realpath "$1")
shift
# On the checkout's disk, because /tmp may be memory, where a sync costs nothing.
export TMPDIR=$build/bench-data
mkdir -p "$TMPDIR"

plot() { gnuplot -c "$here/plot.gnuplot" "$@"; }
wide() { PYTHONPATH=$here python3 -B -m wide "$build/retick" "$@"; }

all_loads() {
  local curves=$TMPDIR/curves load=$build/load_bench
  rm -rf "$curves"
  mkdir "$curves"
  "$load" --rate 10000 --seconds 20 --curve "$curves/10,000 a second"
  "$load" --rate 10000 --seconds 20 --upkeep --curve "$curves/10,000 with snapshots, pruning and queries"
  "$load" --rate 10000 --seconds 20 --sync-delay 5 --curve "$curves/10,000 with 5 ms more a commit"
  "$load" --rate 300000 --seconds 60 --curve "$curves/300,000 a second"
  "$load" --rate 300000 --seconds 20 --sync-delay 5
  "$load" --rate 50000 --jobs 100000 --seconds 10 --burst
  "$load" --rate 100000 --jobs 1000000 --seconds 30
  "$load" --jobs 100000 --seconds 20 --idle
  "$load" --rate 1 --executors 2000 --seconds 10 --broadcast
  "$load" --rate 30000 --executors 8 --seconds 10 --burst --xxl
  "$load" --rate 90000 --executors 8 --seconds 10 --burst --xxl
  plot "$curves"/* >"$build/lateness.svg"
  printf '\nThe plot of lateness is %s\n' "$build/lateness.svg"
}

case ${1-} in
  micro) exec "$build/micro_bench" "${@:2}" ;;
  load) if (($# > 1)); then exec "$build/load_bench" "${@:2}"; else all_loads; fi ;;
  plot) plot "${@:2}" ;;
  history) exec "$here/history/run.sh" "$build" "${@:2}" ;;
  wide) wide "${@:2}" ;;
  '')
    "$build/micro_bench"
    all_loads
    wide
    ;;
  *)
    echo "usage: ./dev bench [micro [FLAG...] | load [--help | FLAG...] | plot CURVE... | history [TEXT] | wide [TEXT]]" >&2
    exit 2
    ;;
esac
