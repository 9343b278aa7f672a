#!/usr/bin/env bash
# In a minimal Debian 12 root: installs each package with only the dependencies that it declares, and then runs the
# README's two commands in a fresh clone. It needs root. Usage: pristine.sh BUILD_FOLDER [packages]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$(cd "$1" && pwd)
root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
# shellcheck disable=SC2016
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | head -n 1)
eval "$(apt-config shell proxy Acquire::http::Proxy)"
http_proxy=${proxy:-${http_proxy:-}} debootstrap --variant=minbase bookworm "$root" "$mirror" >/dev/null
chmod 755 "$root"
apt-config dump | grep '^Acquire::http::Proxy ' >"$root/etc/apt/apt.conf.d/proxy" || true
cp /etc/hosts "$root/etc"
printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d"
cp "$build"/packages/*.{deb,tar.gz} "$here/use.sh" "$root/opt"
git clone -q "file://$here/.." "$root/opt/tidemark"

inside() {
    # shellcheck disable=SC2016
    unshare --mount sh -c 'mount -t proc proc "$0/proc" && mount --rbind /dev "$0/dev" && exec chroot "$0" "$@"' \
        "$root" env DEBIAN_FRONTEND=noninteractive HOME=/root PATH=/usr/sbin:/usr/bin bash -ec "cd /opt; $1"
}

as_user='setpriv --reuid=65534 --regid=65534 --clear-groups sh use.sh'
install='apt-get install -y -qq --no-install-recommends'
inside "mkdir unpacked; tar -xzf ./*.tar.gz -C unpacked --strip-components 1; $as_user /opt/unpacked/bin/tidemark"
inside "$install ./tidemark-recorder_*.deb >/dev/null; $as_user /usr/bin/tidemark"
inside "$install ./tidemark_*.deb >/dev/null; $as_user /usr/bin/tidemark desktop"
[[ ${2:-} != packages ]] || exit 0
inside "cd tidemark; ./dev run --version; cd ..; $as_user /opt/tidemark/build/bin/tidemark desktop"
inside "cd tidemark; ./dev test"
