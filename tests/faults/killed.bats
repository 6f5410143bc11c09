#!/usr/bin/env bats
# Signals to the main process alone, at seeded moments. strace sends each at a chosen system call,
# so that a phase of a millisecond is hit as often as one of a second.
# shellcheck source=tests/faults/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

CALLS=mkdir,mkdirat,symlink,symlinkat,clone,unshare,mount,umount2,ioctl,fallocate,write,fdatasync
CALLS=${CALLS//,/,?},?syncfs,?fsync,?rmdir,?unlink,?unlinkat,?flock,?ppoll,?sendto,?wait4,?shutdown
SIGNALS=(KILL INT TERM HUP)
WORKLOAD=(-q -n 2 --out out.jsonl --warmup 0.02 io_load --set io_load.size=4M
	--command '(setsid sleep 98761 &); sleep 0.05')

# From a whole run's trace, a line for each call: its phase, its name, and which of that name it is.
list_moments() {
	awk -F'(' -v records="$(grep -c '^fdatasync' trace)" '
		/^[a-z0-9]+\(/ {
			if (/LOOP_CONFIGURE|^fsync/ && !mounted) making = 1
			if (/^mount\("\/dev/) { making = 0; mounted = 1 }
			if (/^syncfs/ || synced > 1) sampling = 1
			phase = /^fdatasync|^write.*"{."record/ ? "writing" : "set-up"
			if (phase == "set-up" && (sampling || making)) phase = making ? "mkfs" : "sampling"
			if (synced == records) phase = "clean-up"
			print phase, $1, ++count[$1]
			synced += /^fdatasync/
		}' trace
}

# kill_at_moments QUICK FULL RUNNER OPTION...
kill_at_moments() {
	local wanted=$1 runner=$3 taken=0 tries=0 phases phase call number signal moments status
	need_strace
	! is_full || wanted=$2
	RANDOM=$((${FAULT_SEED:-1} * 100 + BATS_TEST_NUMBER))
	traced() {
		rm -f out.jsonl trace
		$runner env --default-signal strace -o trace -e "trace=?$CALLS" "${@:2}" >table 2>errors 3>&-
	}
	traced - contest run "${WORKLOAD[@]}" "${@:4}"
	list_moments >"$WORK/moments"
	mapfile -t phases < <(cut -d' ' -f1 "$WORK/moments" | sort -u)
	while ((taken < wanted)); do
		((++tries <= 3 * wanted + 5)) || fail "too many moments never came"
		mapfile -t moments < <(grep "^${phases[taken % ${#phases[@]}]} " "$WORK/moments")
		read -r phase call number <<<"${moments[RANDOM % ${#moments[@]}]}"
		signal=${SIGNALS[(taken + taken / (${#phases[@]} % 4 ? wanted : 4)) % 4]}
		echo "$signal in $phase, at $call number $number"
		status=0
		traced - -e "inject=$call:signal=$signal:when=$number:delay_enter=$((RANDOM % 40 + 1))ms" \
			contest run "${WORKLOAD[@]}" "${@:4}" || status=$?
		# How often a run waits or polls varies a little.
		[ "$(grep -c "^$call(" trace)" -ge "$number" ] || continue
		equal $status $((128 + $(kill -l "$signal"))) || fail "$(cat errors)"
		work_dies
		all_is_well "$runner"
		[ -z "${DEVICE-}" ] || equal "$(wipefs "$DEVICE")" ""
		taken=$((taken + 1))
		echo "$phase $signal" >>"$WORK/taken"
	done
	$runner contest run "${WORKLOAD[@]}" "${@:4}" --resume >/dev/null
	equal "$(samples .number | xargs)" "1 2 3 4"
	echo "# $(cut -d' ' -f1 "$WORK/taken" | sort | uniq -c | xargs)" >&3
}

@test "killed at any moment: an ordinary user's run in a directory" {
	kill_at_moments 4 48 as_user
}

@test "killed at any moment: root's run in a directory, with a memory bound" {
	need_root
	contest run --dry-run --command true mem_load >/dev/null || skip "no memory cgroup can be made"
	kill_at_moments 4 32 env mem_load --set mem_load.budget=32M --shard 2/2
}

@test "killed at any moment: a run on an image" {
	need_types ext4
	kill_at_moments 5 60 env --fs ext4 --size 64M
}

@test "killed at any moment: a run on a device" {
	need_types ext4
	own_device 64M
	kill_at_moments 5 20 env --fs ext4 --device "$DEVICE"
}

@test "killed at any moment: an ordinary user's run with a guest" {
	need_uml
	kill_at_moments 1 24 as_user --guest uml --memory 64M --size 64M
}

@test "killed at any moment: root's run with a guest" {
	need_root
	need_uml
	is_full || skip "only with FAULTS=all"
	kill_at_moments 0 16 env --guest uml --memory 64M --size 64M
}
