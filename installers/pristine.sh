#!/usr/bin/env bash
# In a minimal root of a Debian release, a fresh clone runs the README's two commands and makes the packages. In a second
# one, each package is installed with only the dependencies that it declares, and used. It needs root.
# Usage: pristine.sh BUILD_FOLDER [bookworm|trixie] [packages]. With `packages`, the tests are left out.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$(cd "$1" && pwd)
shift
release=bookworm
[[ ${1:-packages} == packages ]] || { release=$1 && shift; }
roots=$(mktemp -d)
trap 'rm -rf --one-file-system "$roots"' EXIT
# shellcheck disable=SC2016
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | head -n 1)
eval "$(apt-config shell proxy Acquire::http::Proxy)"
http_proxy=${proxy:-${http_proxy:-}} debootstrap --variant=minbase "$release" "$roots/builder" "$mirror" >/dev/null
chmod 755 "$roots/builder"
apt-config dump | grep '^Acquire::http::Proxy ' >"$roots/builder/etc/apt/apt.conf.d/proxy" || true
cp /etc/hosts "$roots/builder/etc"
cp "$here/use.sh" "$roots/builder/opt"
cp -a "$roots/builder" "$roots/user"
git clone -q "file://$here/.." "$roots/builder/opt/tidemark"

# inside ROOT COMMANDS: it is the root of a mount namespace, as the kernel allows no user namespaces after a chroot.
inside() {
    # shellcheck disable=SC2016
    unshare --mount sh -ec 'mount --bind "$0" "$0"; cd "$0"; mount -t proc proc proc; mount --rbind /dev dev
        mount --rbind /sys sys; pivot_root . mnt; umount -l /mnt; exec "$@"' "$roots/$1" \
        env -i DEBIAN_FRONTEND=noninteractive HOME=/root PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 bash -ec "cd /opt; $2"
}

as_user='setpriv --reuid=65534 --regid=65534 --clear-groups sh use.sh'
install='apt-get install -y -qq --no-install-recommends'
inside builder "tidemark/dev run --version; $as_user /opt/tidemark/build/bin/tidemark desktop"
inside builder "tidemark/dev package"
cp "$roots"/builder/opt/tidemark/build/packages/*.deb "$build"/packages/*.tar.gz "$roots/user/opt"
inside user "mkdir unpacked; tar -xzf ./*.tar.gz -C unpacked --strip-components 1; $as_user /opt/unpacked/bin/tidemark"
inside user "apt-get update -qq; $install ./tidemark-recorder_*.deb >/dev/null; $as_user /usr/bin/tidemark"
inside user "$install ./tidemark_*.deb >/dev/null; $as_user /usr/bin/tidemark desktop"
[[ ${1:-} == packages ]] || inside builder "tidemark/dev test"
echo "ok: $release"
