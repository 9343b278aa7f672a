#!/usr/bin/env bash
# Records the examples, and takes the manual's pictures of them. Usage: regenerate.sh BUILD_FOLDER [pictures]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../.." && pwd)
images=$root/docs/images
build=$(cd "$1" && pwd)
PATH=$build/bin:/usr/bin:/bin
cd "$here"

# record NAME OPTION...: with a limit on its length, and without this machine's name and paths.
record() {
    timeout --foreground 45 tidemark run -q --force -o "$1.tidemark" "${@:2}" -- python3 -B "$1.py" || true
    sqlite3 "$1.tidemark" "UPDATE run SET host = ''; UPDATE name SET text = replace(replace(text, '$here/', ''), '$root/', ''); VACUUM"
    chmod 644 "$1.tidemark"
    if grep -qF "$root" "$1.tidemark"; then
        echo "$1.tidemark still holds a path of this machine" >&2
        exit 1
    fi
}

# picture NAME FILE... [-- KEY...]: of the real window, after those keys.
picture() {
    local name=$1 files=() window
    shift
    while (($#)) && [[ $1 != -- ]]; do
        files+=("$1")
        shift
    done
    XDG_CONFIG_HOME=$(mktemp -d) tidemark "${files[@]}" 2>/dev/null &
    window=$(xdotool search --sync --onlyvisible --name '– Tidemark')
    xdotool windowfocus --sync "$window"
    for key in "${@:2}"; do
        xdotool key "$key"
        sleep 0.3
    done
    sleep 1
    import -window "$window" +dither -colors 255 -strip "PNG8:$images/$name.png"
    kill $!
    wait $! || true
}

if [[ -z ${2:-} ]]; then
    record scheduler --python-objects &
    record profiler --restart-on-growth 40MiB &
    record sparse_matrix
    record doubling_worker
    wait
    record forked_workers # Alone, as other Pythons would share its pages and move its PSS.
fi
if [[ ${2:-} != on-screen ]]; then
    exec xvfb-run --auto-servernum '--server-args=-screen 0 1600x1000x24 -nolisten tcp' "$here/regenerate.sh" "$build" on-screen
fi

mkdir -p "$images"
next=alt+b # The next breakdown.
picture scheduler scheduler.tidemark -- $next End
picture forked_workers forked_workers.tidemark -- $next Down Down
picture profiler profiler.tidemark
picture sparse_matrix sparse_matrix.tidemark -- ctrl+i
picture doubling_worker doubling_worker.tidemark
picture compare "$root"/tests/data/traces/node_{,leak_under_}sawtooth.dat
