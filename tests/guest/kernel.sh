#!/usr/bin/env bash
# Unpacks Debian's cloud kernel into ./kernel, unless it is there. It is never installed.
set -euo pipefail
if ! compgen -G 'kernel/boot/vmlinuz-*' >/dev/null; then
    package=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends: linux-image/ { print $2; exit }')
    apt-get download -qq "$package"
    dpkg-deb -x linux-image-*.deb kernel
    rm linux-image-*.deb
fi
