#!/usr/bin/env bash
# Makes the Debian packages in BUILD_FOLDER/packages, and validates them.
set -euo pipefail
build=$(cd "$1" && pwd)
out=$build/packages
rm -f "$out"/*.deb
mkdir -p "$out"
cd "$out"
cpack --config "$build/CPackConfig.cmake" -B "$out" >/dev/null
rm -r _CPack_Packages

lintian --fail-on error ./*.deb
unpacked=$(mktemp -d)
trap 'rm -r "$unpacked"' EXIT
for package in ./*.deb; do
    dpkg-deb -x "$package" "$unpacked"
done
share=$unpacked/usr/share
desktop-file-validate "$share"/applications/*.desktop
# The project has no home page to name, and newer versions fail for that.
{ appstreamcli validate --no-net "$share"/metainfo/*.xml || true; } |
    awk '/^[EW]:/ && !/url-homepage-missing/ { print; failed = 1 } /Validation/ { ran = 1 } END { exit failed || !ran }'
XDG_DATA_HOME=$share update-mime-database "$share/mime"
grep -q 'application/x-tidemark:\*.tidemark' "$share/mime/globs2"
[[ -z $(zcat "$share/man/man1/tidemark.1.gz" | groff -man -ww -z 2>&1) ]]
shellcheck "$share/bash-completion/completions/tidemark"
[[ $(bash -c '. "$0"; COMP_WORDS=(tidemark run --pyth); COMP_CWORD=2; _tidemark; echo "$COMPREPLY"' \
    "$share/bash-completion/completions/tidemark") == --no-objects ]]
zsh -n "$share/zsh/vendor-completions/_tidemark"
ls "$out"
