#!/usr/bin/env bash
# Packs the portable recorder into BUILD_FOLDER/packages, and proves that it works on the oldest glibc that it claims.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$(cd "$1" && pwd)
toolchain=$build/toolchain
oldest_glibc=2.28 # As docs/installing.md says.
mkdir -p "$build/packages"
cd "$build/packages"
name=tidemark-recorder-$("$build/portable/bin/tidemark" --version | cut -d ' ' -f 2)-$(uname -m)
rm -rf "$name" ./*.tar.gz
cmake --install "$build/portable" --component recorder --strip --prefix "$PWD/$name" >/dev/null

# It brings every library but glibc's own. Nothing is added to the environment, which a target would inherit.
libraries=$name/lib/tidemark/bundled
mkdir -p "$libraries" "$name/share/doc/bundled"
for library in $(ldd "$build/portable/bin/tidemark" | awk -v from="$toolchain" 'index($3, from) == 1 { print $3 }'); do
    cp -L "$library" "$libraries"
    record=$(grep -l "\"lib/$(basename "$library")\"" "$toolchain"/conda-meta/*.json | head -n 1)
    licences=$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' "$record")/info/licenses
    notice=$name/share/doc/bundled/$(basename "$record" .json)
    mkdir -p "$notice"
    grep '"license":' "$record" >"$notice/licence"
    [[ ! -d $licences ]] || cp -rL "$licences/." "$notice"
done
strip --strip-unneeded "$libraries"/*
# Some name another by its path on this machine.
for library in "$libraries"/*; do
    for needed in $(patchelf --print-needed "$library"); do
        [[ $needed != /* ]] || patchelf --replace-needed "$needed" "$(patchelf --print-soname "$needed")" "$library"
    done
done
# shellcheck disable=SC2016
patchelf --force-rpath --set-rpath '$ORIGIN/../lib/tidemark/bundled' "$name/bin/tidemark"
patchelf --remove-rpath "$name"/lib/tidemark/*.so

if ldd "$name/bin/tidemark" | grep -F -e "$toolchain" -e 'not found'; then
    echo "tarball: it does not bring the libraries above" >&2
    exit 1
fi
needed=$(objdump -T "$name/bin/tidemark" "$name"/lib/tidemark/*.so "$libraries"/* | grep -o 'GLIBC_[0-9.]*' | sort -Vu | tail -n 1)
if [[ $(printf '%s\n' "$needed" "GLIBC_$oldest_glibc" | sort -V | tail -n 1) != "GLIBC_$oldest_glibc" ]]; then
    echo "tarball: it needs $needed, not glibc $oldest_glibc" >&2
    exit 1
fi

# Both the recorder and its target run under that glibc's own loader.
old=$toolchain/x86_64-conda-linux-gnu/sysroot/lib64
loader=("$old/ld-linux-x86-64.so.2" --library-path "$old")
"$toolchain/bin/x86_64-conda-linux-gnu-gcc" -g -O1 -o old_target "$here/../tests/targets/plain.c"
"${loader[@]}" "$name/bin/tidemark" run -q --force -o old.tidemark -- "${loader[@]}" ./old_target </dev/null >/dev/null
"${loader[@]}" "$name/bin/tidemark" groups old.tidemark --by site --at exit | grep -q '20.0 MiB.* keep plain.c:'
rm old_target

# That glibc's heap is laid out differently. The census knows a program by its own file, so this one names the loader.
"$toolchain/bin/x86_64-conda-linux-gnu-g++" -O1 -static-libstdc++ -static-libgcc -o old_ledger \
    -Wl,--dynamic-linker,"${loader[0]}" -Wl,-rpath,"$old" "$here/../tests/targets/ledger.cpp"
censuses() { "$name/bin/tidemark" groups old.tidemark --at end --by "$1" 2>/dev/null; }
rm old.tidemark
for _ in {1..600}; do # Its input ends once two censuses have agreed on what is lost.
    censuses owner | grep -q Lost && break
    sleep 0.1
done | "$name/bin/tidemark" run -q --no-stacks --objects -o old.tidemark -- ./old_ledger >/dev/null
censuses type | grep -E ' 10,?000 .*Payment' >/dev/null
censuses owner | grep -E '7\.[0-9]+ MiB.* Lost' >/dev/null
rm old_ledger old.tidemark

tar --owner=0 --group=0 -czf "$name.tar.gz" "$name"
rm -r "$name"
echo "ok: $name.tar.gz records stacks and objects on glibc $oldest_glibc"
