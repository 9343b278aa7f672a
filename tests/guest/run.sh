#!/usr/bin/env bash
# Runs scenarios.sh in a QEMU guest with no network, and checks what it recorded. Usage: run.sh BUILD_FOLDER
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$(cd "$1" && pwd)
guest=$build/guest
mkdir -p "$guest"
cd "$guest"

"$here/kernel.sh"

rm -rf root out
mkdir -p root/{bin,lib/tidemark,proc,sys,dev,tmp,etc,modules} out
cp /bin/busybox "$build/bin/tidemark" "$build/tests/service" "$build/tests/scripted" "$build/tests/spacious" root/bin
cp "$build/lib/tidemark/libtidemark-agent.so" root/lib/tidemark
ldd root/bin/{tidemark,service} | grep -o '/[^ :]*\.so[^ ]*' | sort -u | xargs cp --parents -L -t root
for module in zsmalloc lzo-rle zram; do
    find kernel -name "$module.ko*" -exec cp {} root/modules \;
done
install -m 755 "$here/scenarios.sh" root/init
chmod -R a+rX root
(cd root && find . | cpio -o -H newc --quiet) >initramfs

timeout 400 qemu-system-x86_64 -accel tcg -nic none -m 768 -smp 2 -display none -no-reboot \
    -kernel kernel/boot/vmlinuz-* -initrd initramfs -append 'console=ttyS0 quiet panic=-1' \
    -serial file:console.log -serial file:out.tar.gz
tar -xzf out.tar.gz -C out || { cat console.log; exit 1; }
/usr/bin/python3 "$here/check.py" "$build/bin/tidemark" out
