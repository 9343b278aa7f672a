#!/bin/sh
# Runs the sshd that ./dev has unpacked. As root it needs a user and a folder that only its package would add, so it
# gets them in a mount namespace of its own.
set -eu
sshd=$(PATH=$PATH:/usr/sbin command -v sshd)
helpers=${sshd%/sbin/sshd}/lib/openssh
# Newer releases are several programs, which it would look for in the system.
[ ! -x "$helpers/sshd-session" ] || set -- -o "SshdSessionPath $helpers/sshd-session" "$@"
[ ! -x "$helpers/sshd-auth" ] || set -- -o "SshdAuthPath $helpers/sshd-auth" "$@"
[ "$(id -u)" = 0 ] || exec "$sshd" "$@"
exec unshare --mount sh -ec '
    mount -t tmpfs -o mode=755 tmpfs /run
    mkdir -m 755 /run/sshd
    { cat /etc/passwd; echo sshd:x:65533:65534::/run/sshd:/usr/sbin/nologin; } >/run/passwd
    mount --bind /run/passwd /etc/passwd
    exec "$@"' sh "$sshd" "$@"
