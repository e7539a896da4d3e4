#!/usr/bin/env bash
# Times the history's commands, through the real CLI, on a journal of 10,000 jobs and 10 million runs.
# $1 is the build folder. Only the questions that contain $2, if it is given, are asked.
set -euo pipefail

build=$1
pattern=${2-}
data=$build/bench-data/history
readonly limit_ms=200 repeats=5 day=2026-01-05

[[ -d $data ]] || echo "Writing $data (about 3 GB), once."
"$build/history_bench" "$data"
du -h --apparent-size "$data/journal.mdb" "$data/history.index"

median() { printf '%s\n' "$@" | sort -n | sed -n "$((($# + 1) / 2))p"; }

slow=0
ask() {
  [[ $* == *"$pattern"* ]] || return 0
  local walls=() cpus=() wall user system TIMEFORMAT='%3R %3U %3S'
  # The first time warms the page cache, and shows any error.
  "$build/retick" "$@" --data "$data" >"$data.out" 2>"$data.err" || { cat "$data.err" >&2 && exit 1; }
  for ((i = 0; i < repeats; ++i)); do
    read -r wall user system < <({ time "$build/retick" "$@" --data "$data" &>/dev/null; } 2>&1)
    walls+=($((10#${wall//[.,]/})))
    cpus+=($((10#${user//[.,]/} + 10#${system//[.,]/})))
  done
  local cpu
  cpu=$(median "${cpus[@]}")
  ((cpu < limit_ms)) || ((++slow))
  printf '%7d %7d %6d  %s\n' "$(median "${walls[@]}")" "$cpu" "$(wc -l <"$data.out")" "$*"
}

printf '%7s %7s %6s  %s\n' 'wall ms' 'CPU ms' lines "retick ... (the median of $repeats)"
ask why job-9500 --at "$day 01:20"
ask why job-9500 --at "$day 20:20"
ask why job-9001 --at "$day 06:01"
ask why job-9777 --at "$day 09:57"
ask why job-9600 --at "$day 12:34"
ask why job-8100 --at "$day 12:00"
ask why job-10000 --at now
ask why job-1 --since "$day 12:00" --until "$day 13:00"
ask why job-50 --since "$day 12:00" --until "$day 13:00"
ask why job-777 --since "$day 12:00" --until "$day 13:00"
ask why job-9001 --since "$day"
ask why job-50 --since "$day" --each

ask missed
ask missed --since "$day 12:00" --until "$day 13:00"
ask missed --job job-50
ask missed --job job-10000 --until "$day 20:00"
ask missed --group orphans
ask missed --reason paused
ask missed --reason clock_step

ask replay state --at "${day}T00:30:00Z"
ask replay state --at "${day}T12:00:00Z"
ask replay state --at "${day}T23:00:00Z"

ask runs
ask runs --limit 100
ask runs 5000000
ask runs --job job-1
ask runs --job job-7000 --limit 100
ask runs --job job-9600
ask runs --job job-10000
ask runs --status failed --limit 100
ask runs --status missed --limit 100
ask runs --status lost
ask runs --status running,queued
ask runs --job job-2 --status failed
ask runs --job job-1 --status failed
ask runs --job job-777 --status succeeded
ask runs --trigger 1000
ask runs --until "$day 00:30" --zone UTC
ask runs --since "$day 06:01" --until "$day 06:02" --zone UTC

ask audit
ask audit --since "$day 12:00" --zone UTC
ask audit --since "$day 06:01" --until "$day 06:02" --zone UTC
ask audit --job job-1
ask audit --job job-7000 --since "$day 12:00"
ask audit --job job-10000
ask audit --run 5000000
ask audit --executor host-3
ask audit --account alice
ask audit --account nobody
ask audit --account bob --job job-1
ask audit --kind skipped
ask audit --kind opened
ask audit --kind doubted
ask audit --kind pause_job
ask audit --job job-1 --kind skipped
ask audit --job job-1 --kind sent
ask audit --job job-7000 --kind closed
ask audit --job job-777 --kind reported
ask audit --job job-51 --executor host-2
ask audit --job job-1 --executor host-2
ask audit --executor host-2 --kind triggered
ask audit --executor host-2 --kind disconnect
ask audit --format csv --limit 100

echo "$slow of them took $limit_ms ms of CPU or more."
readonly too_slow=$slow

echo 'These read much of the journal, and show a progress bar:'
ask why job-1 --since "$day" --until "$day 23:59"
ask audit digest --since "$day 12:00" --until "$day 13:00" --zone UTC
((too_slow == 0))
