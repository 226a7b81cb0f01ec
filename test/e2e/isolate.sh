#!/bin/sh
# Runs a command where only loopback is reachable and no other process is visible. All that it starts ends with it.
set -eu
if [ "${1:-}" != --inside ]; then
  [ "$(id -u)" = 0 ] && user= || user=--map-root-user
  exec unshare $user --pid --fork --kill-child --mount-proc --net sh "$0" --inside "$@"
fi
shift
PATH=$PATH:/usr/sbin:/sbin ip link set lo up
# The agents put their background sockets here whatever TMPDIR says.
for folder in /tmp/cc-daemon-0 /tmp/codex-daemon-0; do
  mkdir -p "$folder"
  mount -t tmpfs -o mode=700 none "$folder"
done
# Not exec: as pid 1, this shell reaps the orphans.
E2E_ISOLATED=1 "$@"
exit $?
