#!/bin/sh
set -e
nonce=$2 tenant=$3 act=$4 pause=$5 target=$6
echo "$nonce" >>ledger/effects
echo "$nonce" >&2
[ "$pause" = 0 ] || sleep "$pause"
case $target in /*) yes "$nonce" | head -n 1000 >"$target" ;; esac
case $act in
fail) exit 3 ;;
garble) echo '{"nonce": 5}' && exit ;;
flood) exec yes ;;
litter) mktemp >/dev/null && { setsid sleep 3600 >/dev/null 2>&1 & } ;;
esac
echo "{\"nonce\": \"$nonce\", \"served\": [\"$tenant\"]}"
