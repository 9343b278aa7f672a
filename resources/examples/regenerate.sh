#!/usr/bin/env bash
# Records the examples, and takes the manual's pictures.
# Usage: regenerate.sh BUILD_FOLDER [python|sizes|runtimes|airflow|cylc|pictures]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../.." && pwd)
build=$(cd "$1" && pwd)
wanted=${2:-all}
PATH=$build/bin:/usr/bin:/bin:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$here"/*.{py,java,js,go,cpp} "$root/docs/tutorial/shop.py" "$work"
cd "$work"

# keep NAME: puts a run among the examples, without this machine's name and paths.
keep() {
    local place table column
    test -s "$1.tidemark"
    sqlite3 "$1.tidemark" "UPDATE run SET host = ''; DELETE FROM event WHERE kind = 'recipe'"
    for place in name.text event.text process.command; do
        table=${place%.*} column=${place#*.}
        sqlite3 "$1.tidemark" "UPDATE $table SET $column =
            replace(replace(replace($column, '$work/', ''), '$build/', ''), '$root/', ''); VACUUM"
    done
    if grep -qF -e "$root" -e "$work" -e "$build" "$1.tidemark"; then
        echo "$1.tidemark still holds a path of this machine" >&2
        exit 1
    fi
    install -m 644 "$1.tidemark" "$here"
}

# record NAME ARGUMENT...
record() {
    timeout --foreground 44 tidemark run -q -o "$1.tidemark" "${@:2}" || true
    keep "$1"
}

# picture NAME FILE...: of the real window.
picture() {
    local window
    XDG_CONFIG_HOME=$work XDG_DATA_HOME=$work tidemark "${@:2}" 2>/dev/null &
    window=$(xdotool search --sync --onlyvisible --name 'Tidemark$')
    sleep "${settle:-4}"
    import -window "$window" +dither -colors 255 -strip "PNG8:$root/docs/images/$1.png"
    kill $!
    wait $! || true
}

if [[ $wanted == all || $wanted == python ]]; then
    record scheduler -- python3 -B scheduler.py &
    record profiler --restart-on-growth 40MiB -- python3 -B profiler.py &
    record sparse_matrix -- python3 -B sparse_matrix.py
    record doubling_worker -- python3 -B doubling_worker.py
    wait
    record forked_workers -- python3 -B forked_workers.py # Alone, as other Pythons would move its PSS.
fi
if [[ $wanted == all || $wanted == sizes ]]; then
    record sales_report -- python3 -B sales_report.py
    record test_exports -- pytest -q test_exports.py
fi
if [[ $wanted == all || $wanted == runtimes ]]; then
    javac -g Sessions.java
    CGO_ENABLED=0 go build replies.go
    g++ -g -O2 -o audit audit.cpp
    record java_sessions --objects -- java -Xmx256m -Xmn24m Sessions &
    record node_listeners -- node listeners.js &
    record go_replies -- ./replies &
    ./audit &
    sleep 12
    tidemark attach -q --stacks -o cpp_attach.tidemark $!
    keep cpp_attach
    wait
fi
if [[ $wanted == all || $wanted == airflow ]]; then
    for variant in unfrozen frozen; do
        PATH=$build/airflow/bin:$PATH "$here/airflow.sh" "airflow_$variant" "$variant"
        keep "airflow_$variant"
    done
fi
if [[ $wanted == all || $wanted == cylc ]]; then
    PATH=$build/cylc/bin:$PATH "$here/cylc.sh" cylc_fast PT0S &
    PATH=$build/cylc/bin:$PATH "$here/cylc.sh" cylc_slow PT5S
    wait
    keep cylc_fast
    keep cylc_slow
fi
if [[ $wanted == all || $wanted == pictures ]]; then
    xvfb-run --auto-servernum '--server-args=-screen 0 1600x1000x24 -nolisten tcp' "$here/regenerate.sh" "$build" on-screen
fi
if [[ $wanted == on-screen ]]; then
    mkdir -p tidemark/runs
    cp "$here"/{java_sessions,forked_workers,doubling_worker}.tidemark tidemark/runs
    tidemark run -q -o tidemark/runs/leak.tidemark -- python3 shop.py
    sed -i 's/key = self.path/key = product/' shop.py
    tidemark run -q -o tidemark/runs/fixed.tidemark -- python3 shop.py
    sqlite3 tidemark/runs/leak.tidemark "UPDATE run SET host = ''"
    cp "$here"/airflow_{unfrozen,frozen}.tidemark tidemark/runs
    picture airflow tidemark/runs/airflow_unfrozen.tidemark
    cp "$here"/{sales_report,test_exports}.tidemark tidemark/runs
    picture peak tidemark/runs/sales_report.tidemark
    picture tests tidemark/runs/test_exports.tidemark
    picture window tidemark/runs/leak.tidemark
    picture compare tidemark/runs/{leak,fixed}.tidemark
    javac Sessions.java
    java -Xmx24m -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=sessions.hprof Sessions &>/dev/null || true
    picture dump sessions.hprof
    cp "$root/tests/targets/replica.py" .
    kinds=(healthy healthy healthy cache healthy healthy healthy leak healthy healthy)
    for replica in "${!kinds[@]}"; do
        tidemark run -q -o "api-$replica.tidemark" -- python3 replica.py "${kinds[replica]}"
    done
    picture replicas api-?.tidemark
    # The start page lists every process, so it gets a PID namespace with only these.
    unshare --map-root-user --pid --fork --mount-proc "$here/regenerate.sh" "$build" start-page
fi
if [[ $wanted == start-page ]]; then
    mount --bind "$work" /srv # The page shows the folder.
    cd /srv
    javac Sessions.java
    python3 -B scheduler.py &
    node listeners.js &
    java -Xmx256m -Xmn24m Sessions &
    python3 -B forked_workers.py &
    settle=25 picture start
fi
