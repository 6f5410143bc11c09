#!/usr/bin/env bats
# User-Mode Linux at work, with tiny jobs. A boot costs a second or two, so each run serves several checks.
# bats file_tags=unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

# Has the guest's kernel log the type under the job, which is then recorded with the sample.
SAY_TYPE='echo "<3>type $(findmnt -no FSTYPE -T .)" >/dev/kmsg'

# Writes the script "attempts", which remounts the host's root and must fail to change it.
tempt_with_files() {
	mkdir -m 777 host host/empty
	echo mine >host/file
	chmod 666 host/file
	[ "$(id -u)" -ne 0 ] || chown -R 65534 host
	HOST_FILES=$(host_files)
	cat >attempts <<-EOF
		mkdir /tmp/attempted || exit 0
		mount --options-mode ignore -o remount,rw / && grep '^[^ ]* / hostfs rw' /proc/mounts && cd "$PWD/host" || exit 1
		for attempt in 'echo x >new' 'echo x >>file' ': >file' 'truncate -s 1 file' 'rm file' \\
			'mv file moved' 'ln file link' 'ln -s file link' 'mkfifo fifo' 'mkdir made' \\
			'rmdir empty' 'chmod 600 file' 'chown 1 file' 'touch -cd yesterday file'; do
			! (eval "\$attempt") || exit 1
		done
	EOF
}

host_files() {
	find host -printf '%p %m %U %s %T@ %C@\n'
}

@test "an ordinary user compares filesystems that the host lacks, and cannot change the host" {
	need_uml
	tempt_with_files
	# As a kmod that is built for /usr/lib/modules.
	printf '#!/bin/sh\nbase=$1; shift; exec %s "$base/usr" "$@"\n' "$(command -v modprobe)" >"$WORK/modprobe"
	chmod +x "$WORK/modprobe"
	LARGE=$(seq 9000) as_user contest run -q -n 1 --no-retakes --out out.jsonl --format json --guest uml \
		--memory 128M --size 300M --fs ext3,reiser,jfs,xfs,f2fs,tmpfs --command "$SAY_TYPE" \
		--set command.prepare="sh $PWD/attempts && "'[ ${#LARGE} = 43892 ] && : >"$TMPDIR/file"' >report.json
	equal "$(samples '"\(.target) \(.kernel_log)"' | sort | cut -d' ' -f3 | xargs)" \
		"ext3 reiserfs jfs xfs f2fs tmpfs"
	equal "$(cell no_load engine jfs) $(cell no_load kernel jfs)" "uml $(linux.uml --version)"
	equal "$(cell no_load disk | xargs)" "host host host host host"
	# The guest is told of no steal time, so its host counts that of the CPU that it is pinned to.
	equal "$(jq '.cells[0].steal_pct | type' report.json)" '"number"'
	contains "$(contest report --details out.jsonl)" "User-Mode Linux: it has one CPU"
	equal "$(ls -A)" $'attempts\nhost\nout.jsonl\nreport.json'
	equal "$(host_files)" "$HOST_FILES"
	[ ! -e /tmp/attempted ]
}

@test "every load works in a guest, at the size of its memory, and root cannot change the host" {
	need_uml
	tempt_with_files
	measure -n 1 "${VIRTUAL_GUEST[@]}" --size 400M --fs jfs --command 'sleep 0.3' \
		--warmup 0.1 ctar_load xtar_load io_load io_other read_load --load-command 'sleep 0.1' \
		--set ctar_load.size=2M --set xtar_load.size=2M --before "sh $PWD/attempts"
	equal "$(host_files)" "$HOST_FILES"
	equal "$(jq '[.cells[] | select(.loads > 0 and .ratio > 0)] | length' report.json)" 6
	equal "$(cell io_load load_params) $(cell io_load unreached)" "size=64M, sync=none 0"
	equal "$(cell read_load load_params) $(cell read_load unreached)" "size=64M, sync=none 0"
	equal "$(samples 'select(.job_facts) | .facts.device + " " + .job_facts.device' | uniq)" "vda vdb"
	equal "$(cell no_load runs other-disk) $(samples .kernel_log | sort -u)" "1 null"
	contains "$(contest report --details out.jsonl)" "; job on other-disk):"
	contains "$(contest report --format mail out.jsonl)" $'contest: command on jfs\n'
	html=$(contest report --format html out.jsonl)
	contains "$html" "command on jfs</"
	lacks "$(sed -n '/class="heat/,/<.table>/p' <<<"$html")" "row>other-disk"
}

@test "mem_load is bounded by a guest's memory, or by a delegated cgroup v2, and can use swap" {
	need_uml
	# In the guest, contest runs again as the only process of a group, as under systemd-run.
	cat >inner <<-'EOF'
		set -e
		cd /sys/fs/cgroup
		echo +memory >cgroup.subtree_control
		mkdir scope
		cd "$CONTEST_TARGET"
		dd if=/dev/zero of=swap bs=1M count=48 && mkswap swap && swapon swap
		sh -c 'echo $$ >/sys/fs/cgroup/scope/cgroup.procs; exec contest run -n 1 --warmup 0 \
			--command "cat /sys/fs/cgroup/scope/contest-*/memory.max >>limits || true" \
			--format csv mem_load --set mem_load.budget=16M' >table
		grep backing=anonymous table && grep -x 16777216 limits && grep 'pswpout [1-9]' /proc/vmstat
		swapoff swap
		rmdir /sys/fs/cgroup/scope
	EOF
	measure -n 1 --guest uml --disk ssd --cpu-speed 1 --memory 96M --size 200M --cache warm --warmup 0 mem_load \
		--set command.prepare="sh $PWD/inner" --command 'sleep 0.5'
	equal "$(cell mem_load load_params)" "budget=96M, percent=110, backing=file"
	jq -e '.cells[] | select(.load == "mem_load") | .loads >= 0.1 and .lcpu_pct > 0' report.json
}

@test "the kernel job works in a guest, which cannot write to the host" {
	need_uml
	need_kernel_tools
	mkdir linux
	touch linux/Kconfig
	printf 'tinyconfig prepare: ; true\nvmlinux: ; ! touch %s/escaped\n' "$PWD" >linux/Makefile
	tar -czf linux.tgz linux
	measure -n 2 --guest uml --disk ssd --cpu-speed 1 --parallel 1 --memory 128M --size 400M --fs reiserfs --job kernel --set kernel.source=linux.tgz \
		--set kernel.tree=full --warmup 0 xtar_load --set xtar_load.size=1M
	equal "$(cell xtar_load runs)" 2
	[ ! -e escaped ]
}

# bats test_tags=sanitized
@test "bad guest options are refused" {
	need_programs linux.uml
	echo text >file
	refused "--dir cannot be used with --guest" --guest uml --dir .
	refused "write uml, uml:PATH or qemu:PATH" --guest xen
	refused "write qemu:PATH" --guest qemu
	refused "holds no built kernel" --guest qemu:.
	refused "is not a User-Mode Linux" --guest uml:file
	refused "User-Mode Linux has one CPU" --guest uml --cpus 2
	refused "a guest cannot see /dev/shm" --guest uml --set ctar_load.tree=/dev/shm
	refused "--memory needs --guest" --memory 1G
	refused "three quarters" --guest uml --memory 900T
	refused "one --label for each --guest" --guest uml --guest uml --label a
	[ "$(uname -m)" != x86_64 ] || refused "not an x86 kernel image" --guest qemu:file
}
