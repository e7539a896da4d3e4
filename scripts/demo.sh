#!/usr/bin/env bash
# Shows retick at work, in a temporary folder and on a free loopback port, and leaves nothing behind.
set -euo pipefail

if (($# != 1)) || [[ ! -x $1 ]]; then
  echo "usage: $0 BINARY   (./dev demo builds the binary and runs this)" >&2
  exit 2
fi

binary=$(realpath "$1")
folder=$(mktemp -d)
unset "${!RETICK_@}"
export RETICK_DATA=$folder/data

bold='' plain=''
if [[ -t 1 && -z ${NO_COLOR:-} ]]; then
  bold=$'\e[1m' plain=$'\e[0m'
fi

clean_up() {
  local pid
  for pid in $(jobs -pr); do kill "$pid"; done
  wait
  rm -rf "$folder"
}
trap clean_up EXIT
trap 'exit 130' INT TERM

explain() {
  printf '\n# %s\n' "$*"
}

# Prints a command as one would type it.
echo_command() {
  local word line=''
  for word in "$@"; do
    [[ $word =~ ^([[:alnum:]_./:=,-]+|&)$ ]] || word="'$word'"
    line+=" $word"
  done
  printf '\n%s$%s%s\n' "$bold" "$line" "$plain"
}

retick() {
  echo_command retick "$@"
  "$binary" "$@" 2>&1
}

# Leaves the process id in $!. The process ends with this script, even if that is killed.
retick_in_background() {
  echo_command retick "$@" '&'
  setpriv --pdeathsig TERM "$binary" "$@" >>"$folder/log" 2>&1 &
}

# Waits until `retick ARG...` prints TEXT.
await() {
  local text=$1 deadline=$((SECONDS + 30))
  shift
  until [[ $("$binary" "$@" 2>&1) == *"$text"* ]]; do
    if ((SECONDS > deadline)); then
      echo "demo: \`retick $*\` never showed $text. The log:" >&2
      cat "$folder/log" >&2
      exit 1
    fi
    sleep 0.2
  done
}

explain 'Start a server and an executor. They need no database and no configuration.'
retick_in_background serve --listen 127.0.0.1:0
server=$!
retick_in_background executor --name worker-1
await connected executor list --json
retick status

explain 'Add three jobs: one that skips slots it has missed, one that follows it, and a nightly one.'
# shellcheck disable=SC2016  # The job's own shell expands these.
retick job add heartbeat --cron '*/2 * * * * ?' --misfire skip --shell 'echo "beat for $RETICK_DUE"'
retick job add follower --after heartbeat --shell 'echo "right behind you"'
retick job add backup --cron '0 2 * * *' --zone Europe/Berlin --retries 3 --shell 'echo "backed up"'
retick job list

explain 'Run one by hand, and watch the others fire.'
retick job run backup --wait
sleep 4
await succeeded runs --job follower --json
retick runs --limit 0

explain 'Kill the server without warning, and leave it down for 10 seconds.'
echo_command kill -9 "$server"
{
  kill -9 "$server"
  wait "$server" || true
} 2>/dev/null
missed=$(date --date="@$(((EPOCHSECONDS / 2 + 1) * 2))" '+%F %T %:z')
sleep 10

address=$(<"$RETICK_DATA/address")
retick_in_background serve --listen "${address#http://}"
await succeeded runs --job heartbeat --since "$(date --iso-8601=seconds)" --json
retick runs --job heartbeat --limit 0

explain 'The runs have a hole. Ask the journal about a slot in it.'
retick why heartbeat --at "$missed"

explain 'Check the hash chain, and make the engine decide everything again from the recorded inputs.'
retick replay verify

explain "That was retick. To try it yourself: $1 serve --with-executor"
