#!/usr/bin/env bats
# Machines and environments that are not as a developer's; and a long run.
# bats file_tags=unhurried
# shellcheck source=tests/faults/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

TINY_BUILD=(-n 1 --set compile.scale=0.01 no_load)

# hidden SHELL_COMMAND OPTION...: measures in a mount namespace that the command has changed.
hidden() {
	need_root
	rm -f out.jsonl
	unshare -m sh -ec "$1"'; exec "$@"' - contest run -q --out out.jsonl --format json "${@:2}" >report.json
}

@test "with cgroups read-only or absent, CPU time is counted another way, which is named" {
	build_spin
	for change in 'umount -R /sys/fs/cgroup' \
		'for m in $(findmnt -rnRo TARGET /sys/fs/cgroup); do mount -o remount,bind,ro $m; done'; do
		hidden "$change" -n 1 --command 'spin 0.1'
		equal "$(header '.kernels[0].accounting')" "process tree"
		between 0.08e9 0.15e9 "$(samples .job_cpu_ns)"
		contains "$(contest report --details out.jsonl)" "process tree"
	done
}

@test "without pressure files the stalls are unknown, not 0" {
	hidden 'umount -R /sys/fs/cgroup; [ ! -d /proc/pressure ] || mount -t tmpfs none /proc/pressure' \
		-n 1 --command true
	equal "$(jq -c '[.cells[0] | to_entries[] | select(.key | test("stall")) | .value] | unique' report.json)" "[null]"
}

@test "tmpfs and overlay work as targets, and what cannot be known there is marked" {
	own_filesystem tmpfs 128M
	measure -n 1 --dir "$MNT" --command true --warmup 0 read_load --set read_load.size=4M
	contains "$(cell read_load notes)" "not a disk measurement"
	grep -qw overlay /proc/filesystems || skip "no overlay filesystem"
	mkdir "$MNT"/{lower,upper,work,both}
	hidden "mount -t overlay -o lowerdir=$MNT/lower,upperdir=$MNT/upper,workdir=$MNT/work none $MNT/both" \
		-n 1 --dir "$MNT/both" --command true --warmup 0.1 xtar_load --set xtar_load.size=2M
	equal "$(cell xtar_load fs) $(cell xtar_load runs) $(ls -A "$MNT/upper")" "overlay 1 "
	equal "$(samples .device_written_bytes | sort -u)" null
	contains "$(cell xtar_load notes)" "device not checked"
}

@test "an image on a filesystem without direct I/O is marked" {
	need_types ext4
	mkdir "$WORK/mnt"
	hidden "mount -t ramfs none $WORK/mnt" -n 1 --fs ext4 --size 64M --workdir "$WORK/mnt" --command true \
		--before 'cat "$CONTEST_QUEUE/../loop/dio" >dio'
	contains "$(cell no_load notes)" "not a disk measurement"
	equal "$(samples '.facts.host_cached') $(cat dio)" "true 0"
}

@test "a /proc of another PID namespace is refused" {
	need_root
	exits 2 "is that of another PID namespace" unshare --pid --fork contest run --command true
}

@test "any limit on open files gives true samples or an error" {
	build_spin
	limits=(6 9 12 15 40)
	! is_full || mapfile -t limits < <(seq 4 40)
	for limit in "${limits[@]}"; do
		echo "limit $limit"
		rm -f out.jsonl
		status=0
		prlimit --nofile="$limit" contest run -q -n 1 --out out.jsonl --format json --command 'spin 0.1' \
			--warmup 0.1 xtar_load --set xtar_load.size=2M --set xtar_load.sync=none \
			>report.json 2>errors 3>&- 4>&- || status=$?
		cat errors
		if [ $status -eq 0 ]; then
			between 0.08e9 0.15e9 "$(samples 'select(.load == 1) | .job_cpu_ns')"
			positive "$(cell xtar_load loads)"
		else
			[ $status -le 2 ] && grep -q 'Too many open files\|open-file limit' errors || fail "status $status"
		fi
		await_no_traces
	done
	equal $status 0
}

@test "under umask 077 every job works, for an ordinary user too" {
	umask 077
	as_user contest run -q "${TINY_BUILD[@]}" >/dev/null
	as_user contest run -q -n 1 --job scan --set scan.size=1M --warmup 0 xtar_load --set xtar_load.size=2M >/dev/null
	as_user contest run -q -n 1 --job postmark >/dev/null
	as_user contest run -q -n 1 --job fileops --set fileops.scale=0.01 >/dev/null
}

@test "ccache on PATH and a hostile MAKEFLAGS do not spare the job its work" {
	[ -d /usr/lib/ccache ] || skip "needs ccache"
	mkdir home
	export HOME=$PWD/home CCACHE_DIR=$PWD/home/cache
	PATH=/usr/lib/ccache:$PATH MAKEFLAGS='-n -j1 CC=true' GNUMAKEFLAGS=-t MAKEFILES=/missing CC=true \
		CFLAGS=-fsyntax-only measure "${TINY_BUILD[@]}" -n 2
	hostile=$(samples .job_minor_faults | sort -n | head -n 1)
	equal "$(find home -type f -name '*[RM]')" ""
	measure "${TINY_BUILD[@]}"
	between 0.8 1.5 "$(jq -n "$hostile / $(samples .job_minor_faults)")"
}

@test "a locale with a decimal comma changes neither input nor output" {
	localedef -i de_DE -f UTF-8 "$WORK/de_DE.UTF-8" 2>/dev/null || skip "needs the package locales"
	german() {
		env LOCPATH="$WORK" LC_ALL=de_DE.UTF-8 "$@"
	}
	equal "$(german printf %.1f 1)" 1,0
	german contest run -q -n 3 --out out.jsonl --command true --warmup 0.05 io_load --set io_load.size=1.5M >/dev/null
	equal "$(header '.plan.head_start_ns, .plan.loads[1].params.size' | xargs)" "50000000 1536K"
	for format in text classic csv json markdown html; do
		german contest report --format $format out.jsonl | cmp - <(LC_ALL=C contest report --format $format out.jsonl)
	done
	exits 2 '"0,05"' german contest run --command true --warmup 0,05
}

@test "spaces, commas, colons, quotes and newlines in paths and labels stay what they are" {
	odd=$'a b,c:d\'e"f\ng'
	mkdir "$odd" "$odd/tmp"
	TMPDIR=$PWD/$odd/tmp contest run -q -n 2 --dir "$odd" --label "$odd" --tag $'x"\'\ny' --out "$odd/$odd" \
		--job scan --set scan.size=1M --warmup 0 ctar_load --set ctar_load.size=2M >/dev/null
	sed -i '$d' "$odd/$odd"
	contest run -q --resume --out "$odd/$odd" --format json >report.json
	equal "$(cell ctar_load label) $(cell ctar_load runs)" "$odd 2"
	need_types ext4
	TMPDIR=$PWD/$odd/tmp measure "${TINY_BUILD[@]}" --fs ext4 --size 64M --workdir "$odd"
	equal "$(samples '.facts.disks | length > 0')" "$(has_disk && echo true || echo false)"
}

@test "options in any order give the same plan" {
	options=(--runs=2 --seed=9 --job=scan --set=scan.size=1M --set=io_load.size=8M io_load meta_load
		--warmup=1 --cache=warm --fairness --until=5% --label=x --tag=t --before=true --dir=. --dry-run)
	! has_uml || options=("${options[@]/--dir=./--guest=uml}" "--fs=ext4,xfs:noatime" --size=400M
		'--mkfs=ext4=-b 2048' --memory=128M --remake)
	contest run "${options[@]}" | grep -v free >expected
	for seed in 1 2 3 4 5 6 7 8; do
		mapfile -t shuffled < <(shuf -e --random-source=<(seq $seed 99999 | sha512sum) -- "${options[@]}")
		contest run "${shuffled[@]}" | grep -v free | cmp - expected
	done
}

@test "descriptors and memory stay flat over many samples" {
	rounds=55
	! is_full || rounds=1000
	# The hook's grandparent is contest.
	measure -n $rounds --no-retakes --warmup 0 --command true fsync_load --after '
		pid=$(ps -o ppid= $PPID | tr -d " ")
		echo $(ls /proc/$pid/fd | wc -l) $(grep RssAnon /proc/$pid/status | tr -dc 0-9) >>use'
	equal "$(samples .status | uniq -c | xargs)" "$((2 * rounds)) ok"
	# The heap settles over the first samples.
	read -r _ early < <(sed -n 50p use)
	read -r descriptors late < <(tail -n 1 use)
	echo "# $((2 * rounds)) samples: $descriptors descriptors; $early KiB at the 50th, $late at the last" >&3
	between $((descriptors - 1)) $((descriptors + 1)) "$(cut -d' ' -f1 use | sort -n | head -n 1)" \
		"$(cut -d' ' -f1 use | sort -n | tail -n 1)"
	between -4096 128 $((late - early))
}
