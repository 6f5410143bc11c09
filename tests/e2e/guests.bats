#!/usr/bin/env bats
# Real guests of both kinds, with tiny jobs. GUEST_KERNEL is an unpacked kernel package.
# A boot costs 2 s of CPU time, and an emulated one 14 s, so each run serves several checks.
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

SMALL=(--no-retakes --guest uml --memory 64M --size 16M)

# child_of PID NAME: an engine or a disk's helper, which is a grandchild of contest's.
child_of() {
	pgrep -P "$(pgrep -d, -P "$1" contest-superv)" "$2"
}

# Where KVM hangs, that costs 5 s at every boot. Once a test has found it so, the others get an error.
with_working_kvm() {
	if [ -e "$BATS_FILE_TMPDIR/no-kvm" ] && [ -e /dev/kvm ] && unshare -m true 2>/dev/null; then
		unshare -m sh -c 'mount --bind /dev/null /dev/kvm && exec "$@"' - "$@"
	else
		"$@"
	fi
}

# Writes the script "attempts", which remounts the host's root and must fail to change it.
tempt_with_files() {
	mkdir -m 777 host host/empty
	echo mine >host/file
	chmod 666 host/file
	[ "$(id -u)" -ne 0 ] || chown -R 65534 host
	HOST_FILES=$(host_files)
	cat >attempts <<-EOF
		mkdir /tmp/attempted || exit 0
		mount -o remount,rw / && grep '^[^ ]* / hostfs rw' /proc/mounts && cd "$PWD/host" || exit 1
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
	contains "$(contest report out.jsonl)" "User-Mode Linux: it has one CPU"
	equal "$(ls -A)" $'attempts\nhost\nout.jsonl\nreport.json'
	equal "$(host_files)" "$HOST_FILES"
	[ ! -e /tmp/attempted ]
}

@test "every load works in a guest, at the size of its memory, and root cannot change the host" {
	need_uml
	tempt_with_files
	measure -n 1 --no-retakes --guest uml --memory 64M --size 400M --fs jfs --command 'sleep 0.3' \
		--warmup 0.1 ctar_load xtar_load io_load io_other read_load --load-command 'sleep 0.1' \
		--set ctar_load.size=2M --set xtar_load.size=2M --before "sh $PWD/attempts"
	equal "$(host_files)" "$HOST_FILES"
	equal "$(jq '[.cells[] | select(.loads > 0 and .ratio > 0)] | length' report.json)" 6
	equal "$(cell io_load load_params) $(cell io_load unreached)" "size=64M, sync=none 0"
	equal "$(cell read_load load_params) $(cell read_load unreached)" "size=64M, sync=none 0"
	equal "$(samples 'select(.job_facts) | .facts.device + " " + .job_facts.device' | uniq)" "vda vdb"
	equal "$(cell no_load runs other-disk) $(samples .kernel_log | sort -u)" "1 null"
	contains "$(contest report out.jsonl)" "; job on other-disk):"
	contains "$(contest report --format mail out.jsonl)" $'contest: command on jfs\n'
	html=$(contest report --format html out.jsonl)
	contains "$html" "command on jfs</"
	lacks "$(sed -n '/class=heat/,/<.table>/p' <<<"$html")" "row>other-disk"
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
	measure -n 1 --no-retakes --guest uml --memory 96M --size 200M --cache warm --warmup 0 mem_load \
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
	measure -n 2 --no-retakes --guest uml --memory 128M --size 400M --fs reiserfs --job kernel --set kernel.source=linux.tgz \
		--set kernel.tree=full --warmup 0 xtar_load --set xtar_load.size=1M
	equal "$(cell xtar_load runs)" 2
	[ ! -e escaped ]
}

@test "two guests take turns, and each has its own baseline" {
	need_uml
	need_qemu
	measure -n 2 --no-retakes --guest "uml:$(command -v linux.uml)" --guest "qemu:$KERNEL" --label a --label b \
		--memory 256M --cpus 1 --fs jfs --fs jfs:noatime --size 32M --no-remake --disk hdd --warmup 0 --cache warm \
		--command true cacherun
	acceleration=$(header '.kernels[1].acceleration')
	[ "$acceleration" = kvm ] || touch "$BATS_FILE_TMPDIR/no-kvm"
	equal "$(samples '"\(.round):\(.kernel)"' | uniq | xargs)" "1:0 1:1 2:1 2:0"
	equal "$(samples '[.kernel, .target] + (.facts | [.type, .device, .write_cache]) | join(" ")' | sort -u)" \
		"$(printf '%s write back\n' {0,1}\ {'0 jfs vda','1 jfs vdb'})"
	equal "$(cell no_load row jfs | xargs)" "a uml jfs b qemu/$acceleration jfs"
	equal "$(header '.kernels[1] | .release + " " + .accounting')" "$RELEASE cgroup v2"
	jq -e '.cells | group_by(.row) | length == 4 and
		all(.[1].time_s / .[0].time_s / .[1].ratio | . > 0.9999 and . < 1.0001)' report.json
	[ "$acceleration" = kvm ] || contains "$(contest report out.jsonl | tr -s '\n ' ' ')" "without KVM"
}

@test "a build tree with compressed modules boots, on a device passed through" {
	need_qemu
	own_device 320M --direct-io=on
	tree='a tree,built'
	mkdir -p "$tree/arch/x86/boot" "$tree/include/config"
	cp "$IMAGE_FILE" "$tree/arch/x86/boot/bzImage"
	echo "$RELEASE" >"$tree/include/config/kernel.release"
	(cd "$MODULES/kernel" && find . -name '*.ko*' | grep -E '/(virtio|9p|netfs|fscache|xfs)|crc' |
		cut -c3- | tee "$WORK/modules" | xargs cp --parents -t "$WORK/run/$tree")
	sed 's/\.ko$/.o/' "$WORK/modules" >"$tree/modules.order"
	[ ! -e "$tree/fs/9p/9p.ko" ] || {
		xz -0 --check=crc32 "$tree/fs/9p/9p.ko"
		sed -i 's,9p/9p.o,9p/9p.ko.xz,' "$tree/modules.order"
	}
	before=$(find "$tree" | cksum)
	mkfs.ext2 -q "$DEVICE"
	refused "give --wipe" --guest "qemu:$tree" --fs xfs --device "$DEVICE"
	refused "--device needs --guest qemu" --guest uml --fs xfs --device "$DEVICE" --wipe
	with_working_kvm contest run -q -n 1 --no-retakes --out out.jsonl --guest "qemu:$tree" --cpus 1 --memory 256M \
		--fs xfs --device "$DEVICE" --wipe --command 'printf "from the %s" guest >file' >/dev/null
	grep -qa 'from the guest' "$IMAGE"
	equal "$(samples .facts.device) $(wipefs "$DEVICE")" "vda "
	contest run --dry-run --guest "qemu:$tree" --fs xfs --device "$DEVICE" --command true
	equal "$(find "$tree" | cksum)" "$before"
}

@test "a kernel without the modules for its root fails with its console" {
	need_qemu
	[ ! -d "/lib/modules/$RELEASE" ] || skip "this kernel's modules are installed"
	cp "$IMAGE_FILE" bare
	exits 1 "the kernel needs 9P_FS" with_working_kvm contest run --guest qemu:bare --cpus 1 --memory 256M \
		--size 16M --command true
	equal "$(ls -A)" bare
}

@test "a guest that lacks the driver says so" {
	need_uml
	printf '#!/bin/sh\n' >"$WORK/mkfs.nosuchfs"
	chmod +x "$WORK/mkfs.nosuchfs"
	exits 1 "no nosuchfs driver" contest run "${SMALL[@]}" --fs nosuchfs --command true
	contains "$ERR" "its console ends"
}

@test "a kernel warning is recorded with its sample, and a panic is reported and costs one sample" {
	need_uml
	measure -n 3 "${SMALL[@]}" --no-remake --command '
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
		contest report --format $format out.jsonl | grep -E '(^ *|\| |<pre>)BUG: the cause'
	done
}

@test "a guest that reboots costs the sample in progress, and no other" {
	need_uml
	measure -n 3 "${SMALL[@]}" --no-remake --command '
		echo >>count
		[ "$(wc -l <count)" != 2 ] || grep -q "status.:.faile[d]" '"$PWD"'/out.jsonl || echo b >/proc/sysrq-trigger' 2>errors
	contains "$(cat errors)" "the guest: it rebooted"
	equal "$(samples '"\(.round):\(.status)"' | xargs)" "1:ok 2:failed 2:ok 3:ok"
}

@test "a filesystem that panics or cannot be made does not cost the others their table" {
	need_uml
	printf '#!/bin/sh\necho c >/proc/sysrq-trigger\n' >"$WORK/mkfs.jfs"
	printf '#!/bin/sh\necho no such luck; exit 1\n' >"$WORK/mkfs.reiserfs"
	chmod +x "$WORK"/mkfs.*
	exits 1 "4 samples failed" measure -n 2 --no-retakes --guest uml --memory 64M --size 64M --no-remake --disk cached \
		--fs jfs,ext2,reiserfs -j 1 --set compile.scale=0.01 no_load
	equal "$(cell no_load runs | xargs)" "0 2 0"
	equal "$(samples 'select(.target == 0) | .attempt' | xargs)" "1 2 3 null"
	contains "$(contest report out.jsonl)" "no such luck"
}

@test "a guest whose timers stall gives no time, but one that is merely busy does" {
	need_uml
	# In the first round nothing else in the guest runs while the job spins.
	contest run -q -n 2 --out out.jsonl "${SMALL[@]}" --no-remake --disk cached --command '
		! grep -q status.:.o[k] '"$PWD"'/out.jsonl ||
			{ until [ -e '"$PWD"'/traced ]; do sleep 0.1; done; exec sleep 0.8; }
		chrt -f 50 timeout --foreground 0.7 chrt -f 40 sh -c "while :; do :; done" || true' \
		>table 2>errors 3>&- &
	PID=$!
	await grep -qs '"status":"ok"' out.jsonl
	# Now and then, it sleeps on when it is woken: for over a tenth of a job that tracing slows too.
	strace -qq -o calls -p "$(child_of "$PID" linux.uml)" -e trace=ppoll \
		-e inject=ppoll:delay_exit=1500000:when=5+5 3>&- &
	await grep -qs DELAYED calls
	touch traced
	exited 1 "$PID"
	contains "$(cat errors)" "the guest stalled"
	equal "$(samples 'select(.round == 1) | .status')" ok
	equal "$(attempts 'select(.round == 2) | "\(.attempt):\(.wall_ns)"' | xargs)" "1:null 2:null 3:null"
}

# start_lingering SAMPLES OPTION...: sets PID to a run that has taken so many, and waits in the next.
start_lingering() {
	contest run -q --out out.jsonl --format json "${SMALL[@]}" --no-remake "${@:2}" \
		>report.json 2>errors 3>&- &
	PID=$!
	await has_good_samples "$1"
}

has_good_samples() {
	[ -e out.jsonl ] && [ "$(grep -c '"status":"ok"' out.jsonl)" -ge "$1" ]
}

@test "the same kernel twice gives two rows, each pinned apart from its disk's helper, until INT" {
	need_uml
	start_lingering 2 -n 2 --guest uml --before '[ $CONTEST_ROUND = 1 ] || sleep 98761' --command true \
		--set command.prepare='echo "<3>early" >/dev/kmsg'
	cpus_of() { taskset -p "$(child_of "$PID" "$1" | head -n 1)" | sed 's/.* /0x/'; }
	guest=$(cpus_of linux.uml)
	helper=$(cpus_of contest-disk)
	kill -INT "$PID"
	exited 130 "$PID"
	release=$(linux.uml --version)
	equal "$(cell no_load row | xargs)" "$release uml $release uml #2"
	equal "$(header '.kernels[].memory_bytes' | uniq | wc -l)" 1
	equal "$(attempts '.kernel_log // empty' | uniq)" "(before the sample) early"
	[ "$(nproc)" -eq 1 ] || equal "$((guest & (guest - 1))) $((guest & helper))" "0 0"
}

@test "a stuck filesystem, a guest that hangs and a slow step are given up; KILL leaves no guest" {
	need_uml
	# A sample that is taken again finds a new filesystem, without the first round's directory.
	CONTEST_WATCHDOG=2s start_lingering 2 -n 5 --timeout 9 --command true --before '
		mkdir "$CONTEST_TARGET/used" && exit
		case $CONTEST_ROUND in
		2) fsfreeze -f "$CONTEST_TARGET" && touch "$CONTEST_TARGET/file" ;;
		*) sleep 98761 ;;
		esac'
	contains "$(cat errors)" "the kernel hangs"
	kill -STOP "$(child_of "$PID" linux.uml)"
	await has_good_samples 3
	contains "$(cat errors)" "no sign of life for 2"
	await grep -q -- "--before ran past --timeout" errors
	kill -KILL "$PID"
	exited 137 "$PID"
	equal "$(samples .status | xargs)" "ok failed ok failed ok failed"
}

@test "fetch-kernel brings Ubuntu's extra modules" {
	need_programs apt-get dpkg-deb
	package() {
		mkdir -p "$1/DEBIAN" "$1/lib"
		touch "$1/lib/$1"
		printf 'Package: %s\nVersion: 1\nArchitecture: all\nMaintainer: x\nDescription: x\nDepends: %s\n' \
			"$1" "${2-libc6}" >"$1/DEBIAN/control"
		dpkg-deb -Znone -b "$1" >/dev/null
		printf '%s\nFilename: ./%s\nSize: %s\nSHA256: %.64s\n\n' "$(<"$1/DEBIAN/control")" "$1.deb" \
			"$(stat -c %s "$1.deb")" "$(sha256sum "$1.deb")" >>Packages
	}
	package linux-image-generic linux-image-6.8.0-1-generic
	package linux-image-6.8.0-1-generic linux-modules-6.8.0-1-generic
	package linux-modules-6.8.0-1-generic
	package linux-modules-extra-6.8.0-1-generic
	echo "deb [trusted=yes] copy:$PWD ./" >sources.list
	printf 'Dir::Etc "%s";\nDir::State::Status "/dev/null";\n' "$PWD" >config
	mkdir apt.conf.d preferences.d
	APT_CONFIG=$PWD/config "$BATS_TEST_DIRNAME/../../scripts/fetch-kernel" kernel
	equal "$(cd kernel/lib && echo ./*)" \
		"./linux-image-6.8.0-1-generic ./linux-modules-6.8.0-1-generic ./linux-modules-extra-6.8.0-1-generic"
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
