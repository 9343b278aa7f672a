#!/bin/sh
# What every installation must be able to do: launch with stacks, attach, compare the two runs, and export a picture.
# Usage: use.sh TIDEMARK [desktop]
set -eu
tidemark=$1
cd "$(mktemp -d)"
fill() {
    echo "(head -c ${1}000000 /dev/zero; sleep 2) | dd bs=${1}M iflag=fullblock of=/dev/null status=none"
}
"$tidemark" run -q -o launched.tidemark -- sh -c "$(fill 40)"
"$tidemark" groups launched.tidemark --by library | grep -q ' 40\.. MiB.* dd$'
sh -c "$(fill 20)" &
"$tidemark" attach -q -o attached.tidemark $!
"$tidemark" compare attached.tidemark launched.tidemark | grep -q 'higher'
if [ "${2:-}" = desktop ]; then
    "$tidemark" compare attached.tidemark launched.tidemark -o both.png >/dev/null
    head -c 4 both.png | grep -q PNG
else
    "$tidemark" plot launched.tidemark -o none.png 2>&1 | grep -q 'not installed'
fi
rm -r "$PWD"
echo "ok: $tidemark"
