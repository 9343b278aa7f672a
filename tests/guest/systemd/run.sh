#!/usr/bin/env bash
# Boots Debian's systemd twice in a QEMU guest with no network, with the recorder as its package installs it, and checks
# what tidemark@.service recorded. Usage: run.sh BUILD_FOLDER
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$(cd "$1" && pwd)
PATH=$PATH:/usr/sbin
mkdir -p "$build/guest"
cd "$build/guest"
"$here/../kernel.sh"

# systemd and the libraries that it links are unpacked, never installed.
if [[ ! -d systemd ]]; then
    mapfile -t libraries < <(LC_ALL=C apt-cache depends --important systemd libsystemd-shared |
        awk '$1 ~ /^(Pre)?Depends:$/ && $2 ~ /^lib/ { print $2 }' | sort -u)
    apt-get download -qq systemd mount "${libraries[@]}"
    for package in *.deb; do
        dpkg-deb -x "$package" systemd.new
        rm "$package"
    done
    mv systemd.new systemd
fi

rm -rf disk disk.img from-disk
mkdir -p disk/{usr/{bin,sbin,lib,lib64},etc/{default,systemd/system/multi-user.target.wants},proc,sys,dev,run,tmp,var/lib/test} from-disk
for folder in bin sbin lib lib64; do
    ln -s "usr/$folder" "disk/$folder"
done
tar -C systemd -c . | tar -C disk -x --keep-directory-symlink
cmake --install "$build" --component recorder --prefix "$PWD/disk/usr" --strip >/dev/null
cp /bin/busybox "$build/tests/service" disk/usr/bin
ln -s busybox disk/usr/bin/sh
LD_LIBRARY_PATH=disk/usr/lib/x86_64-linux-gnu:disk/usr/lib/x86_64-linux-gnu/systemd \
    ldd disk/usr/bin/{tidemark,service,systemctl,systemd-tmpfiles,mount} disk/usr/lib/systemd/systemd{,-journald,-shutdown} |
    grep -o ' /[^ :]*\.so[^ ]*' | sort -u | xargs cp --parents -L -n -t disk/usr/..
echo 'root:x:0:0::/:/bin/sh' >disk/etc/passwd
echo 'root:x:0:' >disk/etc/group
echo 0123456789abcdef0123456789abcdef >disk/etc/machine-id
cp /etc/os-release disk/etc
cp "$here"/*.service disk/etc/systemd/system
ln -s ../scenario.service ../api.service disk/etc/systemd/system/multi-user.target.wants
ln -s /dev/null disk/etc/systemd/system/getty.target
ln -s /dev/null disk/etc/systemd/system/systemd-logind.service
install -m 755 "$here/scenario.sh" disk/usr/bin/scenario
echo 'OPTIONS=--metrics /var/lib/test/api.prom' >disk/etc/default/tidemark-api
mke2fs -q -t ext4 -d disk disk.img 1G

timeout 400 qemu-system-x86_64 -accel tcg -nic none -m 768 -smp 2 -display none \
    -drive file=disk.img,format=raw,if=none,id=root -device nvme,serial=root,drive=root \
    -kernel kernel/boot/vmlinuz-* -serial file:systemd.log \
    -append 'console=ttyS0 quiet root=/dev/nvme0n1 rootwait rw init=/lib/systemd/systemd systemd.unit=multi-user.target systemd.journald.forward_to_console' ||
    { cat systemd.log; exit 1; }
debugfs -R 'rdump /var/lib from-disk' disk.img 2>/dev/null
/usr/bin/python3 "$here/check.py" "$build/bin/tidemark" from-disk/lib || { cat systemd.log; exit 1; }
