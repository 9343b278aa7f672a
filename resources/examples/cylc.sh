#!/usr/bin/env bash
# Records a real cylc scheduler for 15 minutes into NAME.tidemark in this folder. `cylc` and `tidemark` must be on PATH.
# Usage: cylc.sh NAME RUN_LENGTH, such as: cylc.sh cylc_slow PT5S
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)

# The scheduler listens on every address, so it gets a network of its own, which has only loopback.
if [[ ${3:-} != isolated ]]; then
    exec unshare --map-root-user --net --uts "$0" "$1" "$2" isolated
fi
ip link set lo up
hostname localhost

export HOME=$PWD/$1
mkdir -p "$HOME/cylc-run/forecast"
cp "$here/flow.cylc" "$HOME/cylc-run/forecast"
echo "RUN_LENGTH=\"$2\"" >"$HOME/variables"
# Sampled more finely, the stacks of its imports would be most of the file.
tidemark run -q --stack-interval 32KiB --interval 1 -o "$1.tidemark" -- \
    timeout -s INT 900 cylc play -N --mode=simulation --set-file="$1/variables" forecast >"$HOME/log" 2>&1 || true
