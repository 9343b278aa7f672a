#!/usr/bin/env bash
# Uses each package, and a moved `cmake --install`, as an ordinary user who cannot reach the checkout.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$(cd "$1" && pwd)
place=$(mktemp -d)
trap 'rm -r "$place"' EXIT
cd "$place"
cp "$here/use.sh" .
mkdir recorder desktop
for folder in recorder desktop; do
    dpkg-deb -x "$build"/packages/tidemark-recorder_*.deb $folder
done
dpkg-deb -x "$build"/packages/tidemark_*.deb desktop
cmake --install "$build" --prefix "$place/first" >/dev/null
mv first "moved: here"
chmod -R a+rX .

# A mount namespace of its own hides the checkout.
use() {
    local enter=(unshare --mount --map-root-user) drop=(unshare --user --map-user=1000)
    if ((EUID == 0)); then
        enter=(unshare --mount)
        drop=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    fi
    # shellcheck disable=SC2016
    "${enter[@]}" sh -c 'mount -t tmpfs none "$0" && exec "$@"' "$here/.." \
        "${drop[@]}" env -i PATH=/usr/bin:/bin sh use.sh "$place/$1/bin/tidemark" "${@:2}"
}

use recorder/usr
use desktop/usr desktop
use "moved: here" desktop
compgen -G "$build/packages/*.tar.gz" >/dev/null || exit 0
mkdir -m 755 tarball
tar -xzf "$build"/packages/*.tar.gz -C tarball --strip-components 1
use tarball
if ldd tarball/bin/tidemark | grep -v "$place" | grep -vE 'lib(c|m|dl|rt|pthread|resolv)\.so|ld-linux|vdso'; then
    echo "smoke: the tarball needs the libraries above from the machine" >&2
    exit 1
fi
