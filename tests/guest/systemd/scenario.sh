#!/bin/busybox sh
# shellcheck shell=dash
# Runs at each boot of the guest. The first sees the service killed and restarted; the second, that it is watched again.
cd /var/lib/test || exit

until_true() {
    until "$@"; do busybox sleep 1; done
}
has_metric() {
    busybox grep -qs "^tidemark_$1" api.prom
}

if [ -e rebooted ]; then
    until_true has_metric 'memory_bytes'
    systemctl is-active tidemark@api >active
    tidemark check /var/lib/tidemark/api/"$(busybox ls /var/lib/tidemark/api | busybox grep 'tidemark$' | busybox tail -1)" --max-peak 1GiB >live-check 2>&1
    echo "status $?" >>live-check
    exec systemctl poweroff
fi

systemctl enable --now tidemark@api
until_true has_metric 'oom_kills_total.* 1$'
until_true has_metric 'memory_bytes'
busybox sleep 3
busybox cp api.prom after-kill.prom
systemctl stop tidemark@api
busybox rm api.prom

# A run from long ago.
busybox touch -d 2001-01-01 /var/lib/tidemark/api/old.tidemark
systemd-tmpfiles --clean
: >rebooted
exec systemctl reboot
