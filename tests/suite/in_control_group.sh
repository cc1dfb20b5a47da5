#!/bin/sh
# Runs a command as if a control group above its own allowed 256 MiB, as under Slurm or systemd. The files of that group
# are a mock, in a mount namespace that only the command sees.
exec unshare --map-root-user --mount sh -ec '
    groups=$(mktemp -d -p .)
    step=$groups/job/step
    mkdir -p "$step"
    echo 268435456 >"$groups/job/memory.max"
    echo max >"$step/memory.max"
    echo 0 >"$groups/job/memory.current"
    echo 0 >"$step/memory.current"
    echo "anon 0" >"$step/memory.stat"
    echo 0::/job/step >"$groups/membership"
    mount --bind "$groups" /sys/fs/cgroup
    mount --bind "$groups/membership" /proc/$$/cgroup
    exec "$@"
' sh "$@"
