#!/usr/bin/env bats
# Real guests of both kinds, with tiny jobs. GUEST_KERNEL is an unpacked kernel package.
# bats file_tags=unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

KERNEL=${GUEST_KERNEL:-$BATS_TEST_DIRNAME/../../build/kernel}

need_qemu() {
	need_programs qemu-system-x86_64
	[ -d "$KERNEL/boot" ] || skip "needs a kernel: scripts/fetch-kernel build/kernel"
	IMAGE_FILE=$(echo "$KERNEL"/boot/vmlinuz-*)
	RELEASE=${IMAGE_FILE##*/vmlinuz-}
	MODULES=$(find "$KERNEL" -type d -path "*/lib/modules/$RELEASE")
}

# Has the guest's kernel log the type under the job, which is then recorded with the sample.
SAY_TYPE='echo "<3>type $(findmnt -no FSTYPE -T .)" >/dev/kmsg'

# The engine's first process, which is a grandchild of contest's.
engine_of() {
	pgrep -P "$(pgrep -d, -P "$1" contest-keeper)" linux.uml
}

@test "an ordinary user compares filesystems that the host lacks" {
	need_uml
	as_user contest run -q -n 1 --out out.jsonl --format json --guest uml --memory 128M \
		--fs ext3,reiser,jfs,xfs,f2fs,tmpfs --command "$SAY_TYPE" >report.json
	equal "$(samples '"\(.target) \(.kernel_log)"' | sort | cut -d' ' -f3 | xargs)" \
		"ext3 reiserfs jfs xfs f2fs tmpfs"
	equal "$(cell no_load engine jfs) $(cell no_load kernel jfs)" "uml $(linux.uml --version)"
	equal "$(cell no_load disk | xargs)" "host host host host host"
	contains "$(contest report out.jsonl)" "User-Mode Linux: it has one CPU"
	equal "$(ls -A)" $'out.jsonl\nreport.json'
}

@test "every load works in a guest, at the size of its memory" {
	need_uml
	measure -n 1 --guest uml --memory 96M --fs jfs -j 1 --set compile.scale=0.01 --warmup 1 \
		ctar_load xtar_load io_load io_other read_load --load-command 'sleep 0.1' \
		--set ctar_load.size=8M --set xtar_load.size=8M
	equal "$(jq '[.cells[] | select(.loads > 0 and .ratio > 0)] | length' report.json)" 6
	equal "$(cell io_load load_params) $(cell io_load unreached)" "size=96M, sync=none 0"
	equal "$(cell read_load load_params) $(cell read_load unreached)" "size=96M, sync=none 0"
	equal "$(samples 'select(.job_facts) | .facts.device + " " + .job_facts.device')" "vda vdb"
	equal "$(cell no_load runs other-disk) $(samples .kernel_log | sort -u)" "1 null"
	contains "$(contest report out.jsonl)" "; job on other-disk):"
	contains "$(contest report --format mail out.jsonl)" $'contest: compile on jfs\n'
	contains "$(contest report --format html out.jsonl)" "compile on jfs</"
	lacks "$(contest report --format html out.jsonl | sed -n '/class=heat/,/<.table>/p')" "row>other-disk"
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
	measure -n 1 --guest uml --memory 128M --cache warm --warmup 0 mem_load \
		--set command.prepare="sh $PWD/inner" --command 'sleep 0.5'
	equal "$(cell mem_load load_params)" "budget=128M, percent=110, backing=file"
	jq -e '.cells[] | select(.load == "mem_load") | .loads >= 0.1 and .lcpu_pct > 0' report.json
}

@test "a guest gets the user's environment, however large" {
	need_uml
	LARGE=$(seq 9000) measure -n 2 --guest uml \
		--command '[ "$LARGE" = "$(seq 9000)" ] && touch "$TMPDIR/file"'
	equal "$(cell no_load runs)" 2
}

@test "the kernel job works in a guest, which cannot write to the host" {
	need_uml
	need_kernel_tools
	mkdir linux
	touch linux/Kconfig
	printf 'tinyconfig prepare: ; true\nvmlinux: ; ! touch %s/escaped\n' "$PWD" >linux/Makefile
	tar -czf linux.tgz linux
	measure -n 2 --guest uml --fs reiserfs --remake --job kernel --set kernel.source=linux.tgz \
		--set kernel.tree=full --warmup 0 xtar_load
	equal "$(cell xtar_load runs)" 2
	[ ! -e escaped ]
}

@test "a job that remounts the host's root still cannot change it, with or without root" {
	need_uml
	mkdir -m 777 host host/empty
	echo mine >host/file
	chmod 666 host/file
	[ "$(id -u)" -ne 0 ] || chown -R 65534 host
	before=$(find host -printf '%p %m %U %s %T@ %C@\n')
	cat >attempts <<-EOF
		mount -o remount,rw / && grep '^[^ ]* / hostfs rw' /proc/mounts && cd "$PWD/host" || exit 1
		for attempt in 'echo x >new' 'echo x >>file' ': >file' 'truncate -s 1 file' 'rm file' \\
			'mv file moved' 'ln file link' 'ln -s file link' 'mkfifo fifo' 'mkdir made' \\
			'rmdir empty' 'chmod 600 file' 'chown 1 file' 'touch -cd yesterday file'; do
			! sh -c "\$attempt" || exit 1
		done
	EOF
	for who in env as_user; do
		"$who" contest run -q -n 1 --guest uml --memory 64M --command "sh $PWD/attempts"
		rm -r results
		equal "$(find host -printf '%p %m %U %s %T@ %C@\n')" "$before"
	done
}

@test "two guests take turns, and each has its own baseline" {
	need_uml
	need_qemu
	measure -n 2 --guest "uml:$(command -v linux.uml)" --guest "qemu:$KERNEL" --label a --label b \
		--memory 256M --cpus 1 --fs jfs,btrfs --disk hdd --command "$SAY_TYPE" --warmup 0 \
		--load-command 'sleep 1'
	equal "$(samples .kernel | uniq | xargs)" "0 1 0 1"
	equal "$(samples 'select(.status == "ok") | "\(.kernel) \(.target) \(.kernel_log)"' | sort -u | xargs)" \
		"0 0 type jfs 0 1 type btrfs 1 0 type jfs 1 1 type btrfs"
	equal "$(samples 'select(.status == "ok") | .facts.write_cache' | sort -u)" "write back"
	acceleration=$(header '.kernels[1].acceleration')
	equal "$(cell no_load row jfs | xargs)" "a uml jfs b qemu/$acceleration jfs"
	equal "$(header '.kernels[1] | .release + " " + .accounting')" "$RELEASE cgroup v2"
	jq -e '.cells | group_by(.row) | length == 4 and
		all(.[1].time_s / .[0].time_s / .[1].ratio | . > 0.9999 and . < 1.0001)' report.json
	[ "$acceleration" = kvm ] || contains "$(contest report out.jsonl)" "without KVM"
}

@test "a build tree with compressed modules boots, on a device passed through" {
	need_qemu
	own_device 320M --direct-io=on
	tree='a tree,built'
	mkdir -p "$tree/arch/x86/boot" "$tree/include/config"
	cp "$IMAGE_FILE" "$tree/arch/x86/boot/bzImage"
	echo "$RELEASE" >"$tree/include/config/kernel.release"
	cp -rs "$MODULES"/kernel/{fs,net,lib,crypto,drivers} "$tree"
	(cd "$tree" && find . -name '*.ko*' | grep -E '/(virtio|9p|netfs|fscache|xfs)|crc' |
		sed 's/\.ko$/.o/' | cut -c3- >modules.order)
	[ ! -e "$tree/fs/9p/9p.ko" ] || {
		xz -f --check=crc32 "$tree/fs/9p/9p.ko"
		sed -i 's,9p/9p.o,9p/9p.ko.xz,' "$tree/modules.order"
	}
	before=$(find "$tree" | cksum)
	mkfs.ext2 -q "$DEVICE"
	refused "give --wipe" --guest "qemu:$tree" --fs xfs --device "$DEVICE"
	refused "--device needs --guest qemu" --guest uml --fs xfs --device "$DEVICE" --wipe
	measure -n 1 --guest "qemu:$tree" --cpus 1 --memory 256M --fs xfs --device "$DEVICE" --wipe \
		--command 'printf "from the %s" guest >file'
	grep -qa 'from the guest' "$IMAGE"
	equal "$(samples .facts.device) $(wipefs "$DEVICE")" "vda "
	contest run --dry-run --guest "qemu:$tree" --fs xfs --device "$DEVICE" --command true
	equal "$(find "$tree" | cksum)" "$before"
}

@test "a kernel without the modules for its root fails with its console" {
	need_qemu
	[ ! -d "/lib/modules/$RELEASE" ] || skip "this kernel's modules are installed"
	cp "$IMAGE_FILE" bare
	exits 1 "the kernel needs 9P_FS" contest run --guest qemu:bare --command true
	equal "$(ls -A)" bare
}

@test "a guest that lacks the driver says so" {
	need_uml
	printf '#!/bin/sh\n' >"$WORK/mkfs.nosuchfs"
	chmod +x "$WORK/mkfs.nosuchfs"
	exits 1 "no nosuchfs driver" contest run --guest uml --fs nosuchfs --command true
	contains "$ERR" "its console ends"
}

@test "a kernel warning is recorded with its sample, and a panic is reported and costs one sample" {
	need_uml
	measure -n 3 --guest uml --memory 64M --command '
		echo >>count
		case $(wc -l <count) in
		2) echo "<4>WARNING: CPU: 0 at fs/test.c" >/dev/kmsg ;;
		3) echo "<2>BUG: the cause" >/dev/kmsg
			for line in $(seq 30); do echo "<2>$line" >/dev/kmsg; done
			echo c >/proc/sysrq-trigger ;;
		esac' 2>errors
	contains "$(cat errors)" "Kernel panic - not syncing: sysrq"
	equal "$(samples '"\(.status) \(.kernel_log // "none" | split("\n")[0])"' | xargs)" \
		"ok none ok WARNING: CPU: 0 at fs/test.c failed BUG: the cause ok none"
	contains "$(contest report out.jsonl)" "2 with a kernel warning"
	for format in text mail markdown html; do
		contains "$(contest report --format $format out.jsonl)" "| BUG: the cause"
	done
}

@test "a filesystem that panics or cannot be made does not cost the others their table" {
	need_uml
	printf '#!/bin/sh\necho c >/proc/sysrq-trigger\n' >"$WORK/mkfs.jfs"
	printf '#!/bin/sh\necho no such luck; exit 1\n' >"$WORK/mkfs.reiserfs"
	chmod +x "$WORK"/mkfs.*
	exits 1 "4 samples failed" measure -n 2 --guest uml --memory 64M --size 64M \
		--fs jfs,ext2,reiserfs --command true
	equal "$(cell no_load runs | xargs)" "0 2 0"
	equal "$(samples 'select(.target == 0) | .attempt' | xargs)" "1 2 3 null"
	contains "$(contest report out.jsonl)" "no such luck"
}

@test "a guest whose timers stall gives no time, but one that is merely busy does" {
	need_uml
	# Nothing else in the guest runs while this spins.
	measure -n 1 --guest uml --memory 64M \
		--command 'chrt -f 50 timeout --foreground 0.7 chrt -f 40 sh -c "while :; do :; done" || true'
	equal "$(samples .status)" ok
	contest run -q -n 2 --out stalled.jsonl --guest uml --memory 64M --disk cached \
		--command 'sleep 0.8' >table 2>errors 3>&- &
	PID=$!
	await grep -qs '"sample"' stalled.jsonl
	# Now and then, it sleeps on for 0.6 s when it is woken.
	strace -qq -o /dev/null -p "$(engine_of "$PID")" -e inject=rt_sigsuspend:delay_exit=600000:when=5+5 \
		-e trace=rt_sigsuspend 3>&- &
	exited 1 "$PID"
	contains "$(cat errors)" "the guest stalled"
	equal "$(jq -r 'select(.round == 2) | "\(.attempt):\(.wall_ns)"' stalled.jsonl | xargs)" \
		"1:null 2:null 3:null"
}

@test "the same kernel twice gives two rows, with equal memory and its set-up's warnings" {
	need_uml
	measure -n 1 --guest uml --guest uml --memory 64M --command true \
		--set command.prepare='echo "<3>early" >/dev/kmsg'
	release=$(linux.uml --version)
	equal "$(cell no_load row | xargs)" "$release uml $release uml #2"
	equal "$(header '.kernels[].memory_bytes' | uniq | wc -l)" 1
	equal "$(samples .kernel_log | uniq)" "(before the sample) early"
}

# Starts a run that stays in its second sample, and sets PID.
start_lingering() {
	rm -f out.jsonl
	contest run -q --out out.jsonl --guest uml --memory 64M "$@" \
		--command 'mkdir once || sleep 999' >table 2>errors 3>&- &
	PID=$!
	await grep -qs '"sample"' out.jsonl
}

@test "a stuck filesystem and a guest that hangs are given up, and the sample is taken again" {
	need_uml
	export CONTEST_WATCHDOG=3s
	exits 0 "the kernel hangs" measure -n 2 --guest uml --memory 64M \
		--command 'mkdir once || { fsfreeze -f . && touch file; }'
	equal "$(samples .status | xargs)" "ok failed ok"
	start_lingering -n 2
	kill -STOP "$(engine_of "$PID")"
	exited 0 "$PID"
	contains "$(cat errors)" "no sign of life for 3"
	equal "$(samples .status | xargs)" "ok failed ok"
}

@test "User-Mode Linux has one of the host's CPUs, and its disk's helper has the others" {
	need_uml
	[ "$(nproc)" -gt 1 ] || skip "needs two CPUs"
	start_lingering
	cpus_of() { taskset -p "$1" | sed 's/.* /0x/'; }
	guest=$(cpus_of "$(engine_of "$PID")")
	helper=$(cpus_of "$(pgrep -P "$(pgrep -d, -P "$PID" contest-keeper)" qemu-storage)")
	kill "$PID"
	exited 143 "$PID"
	equal "$((guest & (guest - 1))) $((guest & helper))" "0 0"
}

@test "no guest outlives contest" {
	need_uml
	for signal in INT KILL; do
		start_lingering
		kill -s $signal "$PID"
		exited $((128 + $(kill -l $signal))) "$PID"
		equal "$(samples .status)" ok
		await_no_traces
	done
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
