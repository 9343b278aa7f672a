#!/usr/bin/env bash
# Makes the Debian packages and the recorder's tarball in BUILD_FOLDER/packages, and validates them.
set -euo pipefail
build=$(cd "$1" && pwd)
oldest_glibc=2.36 # As docs/installing.md says.
out=$build/packages
rm -rf "$out"
mkdir -p "$out"
cd "$out"
cpack --config "$build/CPackConfig.cmake" -B "$out" >/dev/null
rm -r _CPack_Packages

# The tarball brings every library but glibc's own. Nothing is added to the environment, which a target would inherit.
name=tidemark-recorder-$("$build/bin/tidemark" --version | cut -d ' ' -f 2)-$(uname -m)
cmake --install "$build" --component recorder --strip --prefix "$out/$name" >/dev/null
libraries=$name/lib/tidemark/bundled
mkdir "$libraries"
for library in $(ldd "$name/bin/tidemark" | awk '$3 ~ /^\// { print $3 }'); do
    package=$(dpkg-query -S "*/$(basename "$library")" | head -n 1 | cut -d : -f 1)
    [[ $package != libc6 ]] || continue
    cp -L "$library" "$libraries"
    install -D -m 644 "/usr/share/doc/$package/copyright" "$name/share/doc/bundled/$package"
done
# shellcheck disable=SC2016
patchelf --force-rpath --set-rpath '$ORIGIN/../lib/tidemark/bundled' "$name/bin/tidemark"
needed=$(objdump -T "$name/bin/tidemark" "$name"/lib/tidemark/*.so "$libraries"/* | grep -o 'GLIBC_[0-9.]*' | sort -Vu | tail -n 1)
if [[ $(printf '%s\n' "$needed" "GLIBC_$oldest_glibc" | sort -V | tail -n 1) != "GLIBC_$oldest_glibc" ]]; then
    echo "package: the tarball needs $needed, not glibc $oldest_glibc. Build it on Debian 12." >&2
    exit 1
fi
tar --owner=0 --group=0 -czf "$name.tar.gz" "$name"
rm -r "$name"

lintian --fail-on error ./*.deb
unpacked=$(mktemp -d)
trap 'rm -r "$unpacked"' EXIT
for package in ./*.deb; do
    dpkg-deb -x "$package" "$unpacked"
done
share=$unpacked/usr/share
desktop-file-validate "$share"/applications/*.desktop
appstreamcli validate --no-net "$share"/metainfo/*.xml
XDG_DATA_HOME=$share update-mime-database "$share/mime"
grep -q 'application/x-tidemark:\*.tidemark' "$share/mime/globs2"
[[ -z $(zcat "$share/man/man1/tidemark.1.gz" | groff -man -ww -z 2>&1) ]]
shellcheck "$share/bash-completion/completions/tidemark"
[[ $(bash -c '. "$0"; COMP_WORDS=(tidemark run --pyth); COMP_CWORD=2; _tidemark; echo "$COMPREPLY"' \
    "$share/bash-completion/completions/tidemark") == --python-objects ]]
zsh -n "$share/zsh/vendor-completions/_tidemark"
ls "$out"
