#!/usr/bin/env bats
# Real kernels, built by contest: "make test-kernels". Each takes minutes. SOURCES lists tarballs or
# TREE@REV, by absolute paths, and is the distribution's source by default.
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/../e2e/helpers.bash"

HAS_CONTROLS='cd /sys/fs/cgroup && test -e /proc/pressure/io -a -e io.cost.qos &&
	grep bfq "$CONTEST_QUEUE/scheduler" && grep "\[<0>\] [a-z]" /proc/1/stack &&
	echo +io >cgroup.subtree_control && ls ./*/io.latency ./*/io.bfq.weight ./*/io.max'

# check_builds ENGINE OPTION...
check_builds() {
	local source
	need_kernel_tools
	[ -n "${SOURCES-}" ] || need_kernel_source
	for source in ${SOURCES:-kernel}; do
		contest run -n 1 --out out.jsonl --guest "$1:$source" --fs ext4 --after "$HAS_CONTROLS" \
			--command true no_load "${@:2}" 2>progress || fail "$source: $(<progress)"
		lacks "$(<progress)" "is built without"
		rm out.jsonl
	done
}

@test "User-Mode Linux is built with every option, and runs in virtual time" {
	need_strace
	check_builds uml --disk hdd --clock virtual
}

@test "a kernel for QEMU is built with every option, and runs" {
	need_programs qemu-system-x86_64
	check_builds qemu --cpus 1
}
