#!/bin/busybox sh
# shellcheck shell=dash
# The guest's init. Each scenario leaves a run and the recorder's messages, which go out through the second serial port.
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
mount -t cgroup2 none /sys/fs/cgroup
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
echo 'user:x:1000:1000::/tmp:/bin/sh' >/etc/passwd
chmod 1777 /tmp
cd /tmp || exit

# limited NAME: a cgroup of 64 MiB, and a script that runs its arguments inside.
limited() {
    mkdir "/sys/fs/cgroup/$1"
    echo 64M >"/sys/fs/cgroup/$1/memory.max"
    printf '#!/bin/sh\necho $$ >/sys/fs/cgroup/%s/cgroup.procs\nexec "$@"\n' "$1" >"/bin/in-$1"
    chmod 755 "/bin/in-$1"
}

limited oom
tidemark run -o oom.tidemark -- in-oom service 3 60 2>oom.log

# Without the kernel's log, the cgroup's counter is the evidence.
limited counted
chmod 666 /sys/fs/cgroup/cgroup.procs /sys/fs/cgroup/counted/cgroup.procs
su user -c 'tidemark run -o counted.tidemark -- in-counted service 15 60' 2>counted.log

limited killed
tidemark run -o killed.tidemark -- in-killed scripted touch=50 sleep=1500 raise=9 2>killed.log

# The recorder shares the limit with a heap whose census would need more than is left.
limited census
sleep 8 | in-census tidemark run -o census.tidemark --no-stacks --objects=0.5 -- spacious 1000000 2>census.log
grep -w oom_kill /sys/fs/cgroup/census/memory.events >>census.log

limited unit
in-unit scripted touch=5 sleep=5000 &
tidemark attach -o unit.tidemark --cgroup /unit --duration 4 2>unit.log &
sleep 2
in-unit service 0 3
wait

# The wall clock jumps by years, and two children in turn get the same PID. Threads draw from the same numbers, so one
# of the recorder's may take the one that is asked for, and keep it. Then the next thousand is tried.
cat >twice <<'END'
wanted=4000
given=
until [ "$given" = " $wanted $wanted" ]; do
    wanted=$((wanted + 1000))
    given=
    for size in 10 30; do
        echo $((wanted - 1)) >/proc/sys/kernel/ns_last_pid || exit
        scripted touch=$size sleep=1000 &
        wait
        given="$given $!"
        date -s 2001-01-01 >/dev/null
    done
done
echo $wanted >reused_pid.log
END
tidemark run -o reuse.tidemark --no-stacks -- sh twice 2>reuse.log

mkdir small
mount -t tmpfs -o size=2m none small
dd if=/dev/zero of=small/others bs=1k count=1200
tidemark run -o small/full.tidemark --interval 2ms -- service 5 6 2>full.log
echo "status $?" >>full.log
stat -f -c 'free blocks %a' small >>full.log
cp small/* .

# The second lot comes after the kinds have been read, and leaves RSS as it was.
echo 16 >/proc/sys/vm/nr_hugepages
tidemark run -o huge.tidemark -- scripted huge=4 sleep=1000 huge=16 sleep=2500 2>huge.log
echo 0 >/proc/sys/vm/nr_hugepages

service 5 4 &
sleep 0.5
tidemark attach -o attached.tidemark --stacks $! 2>attached.log

echo 1 >/proc/sys/kernel/yama/ptrace_scope
su user -c 'service 0 4 & sleep 0.5; tidemark attach -o yama.tidemark --stacks --duration 2 $!; true' 2>yama.log

for module in zsmalloc lzo-rle zram; do
    insmod /modules/"$module".ko*
done
echo 256M >/sys/block/zram0/disksize
mkswap /dev/zram0
swapon /dev/zram0
limited zram
tidemark run -o zram.tidemark -- in-zram service 6 14 2>zram.log

stty -F /dev/ttyS1 raw
tar -cz ./*.tidemark* ./*.log >/dev/ttyS1
poweroff -f
