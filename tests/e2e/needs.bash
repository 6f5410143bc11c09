# What a test needs of the machine. These ask the machine and never contest, because a broken
# feature would otherwise skip its own tests. tests/allowed-skips lists the reasons that CI accepts.

has_programs() {
	type -P "$@" >/dev/null
}

need_programs() {
	local program
	for program; do
		has_programs "$program" || skip "needs $program"
	done
}

need_root() {
	[ "$(id -u)" -eq 0 ] || skip "needs root"
	unshare -m true || skip "cannot make a mount namespace"
}

need_loops() {
	need_root
	losetup -f >/dev/null 2>&1 || skip "no loop devices"
}

has_driver() {
	grep -qw "$1" /proc/filesystems || modprobe -qn "fs-$1" 2>/dev/null
}

need_types() {
	local type
	need_loops
	for type; do
		has_driver "$type" || skip "this kernel has no $type"
		[ "$type" = tmpfs ] || need_programs "mkfs.$type"
	done
}

may_trace() {
	strace -o /dev/null true 2>/dev/null
}

need_strace() {
	need_programs strace
	may_trace || skip "ptrace is not allowed"
}

# Booting it would prove nothing: on some CPUs it starts only in the way that contest starts it.
has_uml() {
	has_programs linux.uml && may_trace
}

need_uml() {
	need_programs linux.uml
	need_strace
}

# Sets KERNEL to the unpacked kernel package in GUEST_KERNEL, and IMAGE_FILE and RELEASE to its image's.
need_qemu() {
	need_programs qemu-system-x86_64
	KERNEL=${GUEST_KERNEL:-$BATS_TEST_DIRNAME/../../build/kernel}
	[ -d "$KERNEL/boot" ] || skip "needs a kernel: scripts/fetch-kernel build/kernel"
	IMAGE_FILE=$(echo "$KERNEL"/boot/vmlinuz-*)
	# shellcheck disable=SC2034
	RELEASE=${IMAGE_FILE##*/vmlinuz-}
}

need_kernel_tools() {
	need_programs flex bison bc
}

need_kernel_source() {
	need_kernel_tools
	compgen -G '/usr/src/linux-source-*.tar.*' >/dev/null || skip "needs linux-source"
}

# btrfs has a device number of its own, so its source is asked too.
has_disk() {
	[ -e "/sys/dev/block/$(mountpoint -d "$(stat -c %m /var/tmp)")/stat" ] ||
		[ -b "$(findmnt -fnvo SOURCE -T /var/tmp)" ]
}

need_disk() {
	has_disk || skip "/var/tmp is on no block device"
}

# has_cgroup FILE: a group can be made beneath our own, in the hierarchy that has this file.
has_cgroup() {
	local own probe found
	while read -r own; do
		probe=$(mktemp -d "$own/probe-XXXXXX" 2>/dev/null) || continue
		found=$(find "$probe" -name "$1")
		rmdir "$probe"
		[ -z "$found" ] || return 0
	done < <(own_cgroups)
	return 1
}

need_cgroup_v1() {
	has_cgroup cpuacct.usage || skip "no cgroup v1 can be made"
}

need_cgroup_v2() {
	has_cgroup cgroup.freeze || skip "no cgroup v2 can be made"
}

has_memory_cgroup() {
	has_cgroup memory.limit_in_bytes || has_cgroup memory.max
}

need_memory_cgroup() {
	has_memory_cgroup || skip "no memory cgroup can be made"
}

need_samples() {
	SAMPLES=${CONTEST_SAMPLES:-$BATS_TEST_DIRNAME/../../../shared/samples}
	[ -d "$SAMPLES" ] || skip "needs the outside samples; set CONTEST_SAMPLES"
}
