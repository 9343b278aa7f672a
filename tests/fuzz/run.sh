#!/usr/bin/env bash
# Usage: run.sh BUILD_FOLDER [SECONDS_EACH [TARGET...]]. An input that fails is left in the build folder.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
cd "$1"
seconds=${2:-120}
targets=("${@:3}")
((${#targets[@]})) || targets=(mprof heaptrack massif psrecord pidstat cylc table gc_log jstat own_csv prometheus any ring wire heap hotspot v8 go rules chunk masking)
for target in "${targets[@]}"; do
    mkdir -p "corpus/$target"
    echo "== $target"
    TIDEMARK_FUZZ=$target tests/fuzzer -max_total_time="$seconds" -timeout=20 -max_len=6000 -verbosity=0 -print_funcs=0 \
        -print_final_stats=1 -artifact_prefix="$target-" "corpus/$target" "$here/seeds" "$here"/../data/{imports,mprof}
done
