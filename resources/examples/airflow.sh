#!/usr/bin/env bash
# Records a real Airflow scheduler into NAME.tidemark in this folder. `airflow` and `tidemark` must be on PATH.
# Usage: airflow.sh NAME frozen|unfrozen
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
export AIRFLOW_HOME=$PWD/$1
export AIRFLOW__API__HOST=127.0.0.1 AIRFLOW__API__PORT=$port AIRFLOW__API__WORKERS=1
export AIRFLOW__CORE__EXECUTION_API_SERVER_URL=http://127.0.0.1:$port/execution/
export AIRFLOW__CORE__EXECUTOR=LocalExecutor AIRFLOW__CORE__PARALLELISM=4
export AIRFLOW__CORE__LOAD_EXAMPLES=false AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION=false
mkdir -p "$AIRFLOW_HOME"/{dags,site}
cp "$here/airflow_dag.py" "$AIRFLOW_HOME/dags"
cp "$here/airflow_site.py" "$AIRFLOW_HOME/site/sitecustomize.py"

{
    airflow db migrate
    airflow dags reserialize
    airflow api-server --apps execution &
    trap 'kill $!' EXIT
    until curl -s -o /dev/null "$AIRFLOW__CORE__EXECUTION_API_SERVER_URL"; do
        kill -0 $!
        sleep 1
    done
    GC_FREEZE=$2 PYTHONPATH=$AIRFLOW_HOME/site tidemark run -q --no-stacks --interval 1 -o "$1.tidemark" -- \
        timeout 240 airflow scheduler --skip-serve-logs || true
} >"$AIRFLOW_HOME/log" 2>&1
