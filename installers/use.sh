#!/bin/sh
# What every installation must be able to do. Usage: use.sh TIDEMARK [desktop]
set -eu
tidemark=$1
cd "$(mktemp -d)"
for size in 20 40; do
    "$tidemark" run -q -o $size.tidemark -- sh -c "(head -c ${size}000000 /dev/zero; sleep 1) | dd bs=${size}M iflag=fullblock of=/dev/null status=none"
done
"$tidemark" groups 40.tidemark --by library | grep -q '40.0 MiB.* dd$'
"$tidemark" compare 20.tidemark 40.tidemark | grep -q 'higher'
if [ "${2:-}" = desktop ]; then
    "$tidemark" compare 20.tidemark 40.tidemark -o both.png >/dev/null
    head -c 4 both.png | grep -q PNG
else
    "$tidemark" plot 20.tidemark -o none.png 2>&1 | grep -q 'not installed'
fi
rm -r "$PWD"
echo "ok: $tidemark"
