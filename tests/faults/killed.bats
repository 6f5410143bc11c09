#!/usr/bin/env bats
# Signals to the main process alone, at seeded moments. strace sends most at a chosen system call,
# so that a phase of a millisecond is hit as often as one of a second. The others go by the clock.
# bats file_tags=unhurried
# shellcheck source=tests/faults/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

CALLS=mkdir,mkdirat,symlink,symlinkat,clone,unshare,mount,umount2,ioctl,fallocate,write,fdatasync
CALLS+=,syncfs,fsync,rmdir,unlink,unlinkat,flock,ppoll,sendto,wait4,shutdown
SIGNALS=(KILL INT TERM HUP)
WORKLOAD=(-q -n 2 --no-retakes --out out.jsonl --warmup 0.02 io_load --set io_load.size=4M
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

# under PROGRAM...: starts the run as RUNNER, with its status in STATUS.
under() {
	rm -f out.jsonl trace
	STATUS=0
	$RUNNER env --default-signal "$@" contest run "${OPTIONS[@]}" >table 2>errors 3>&- || STATUS=$?
}

# kill_in PHASE SIGNAL: fails if the moment never came, since runs vary a little.
kill_in() {
	local moments call number ms=$((RANDOM * WHOLE_MS / 32768 + 1))
	if [ "$1" = by-the-clock ]; then
		echo "$2 after $ms ms"
		under timeout --foreground --preserve-status -s "$2" "${ms}e-3"
		[ $STATUS -ne 0 ]
		return
	fi
	mapfile -t moments < <(grep "^$1 " "$WORK/moments")
	read -r _ call number <<<"${moments[RANDOM % ${#moments[@]}]}"
	echo "$2 in $1, at $call number $number"
	under strace -o trace -e "trace=$call" -e "inject=$call:signal=$2:when=$number"
	[ "$(grep -c "^$call(" trace)" -ge "$number" ]
}

# kill_at_moments QUICK FULL RUNNER OPTION...
kill_at_moments() {
	local wanted=$1 taken=0 tries=0 phases phase signal start=${EPOCHREALTIME/[.,]/}
	need_strace
	! is_full || wanted=$2
	RUNNER=$3
	OPTIONS=("${WORKLOAD[@]}" "${@:4}")
	RANDOM=$((${FAULT_SEED:-1} * 100 + BATS_TEST_NUMBER))
	under strace -o trace -e "trace=?${CALLS//,/,?}"
	equal $STATUS 0 || fail "$(cat errors)"
	WHOLE_MS=$(((${EPOCHREALTIME/[.,]/} - start) / 1000))
	list_moments >"$WORK/moments"
	mapfile -t phases < <(echo by-the-clock; cut -d' ' -f1 "$WORK/moments" | sort -u)
	while ((taken < wanted)); do
		((++tries <= 3 * wanted + 20)) || fail "too many moments never came"
		phase=${phases[taken % ${#phases[@]}]}
		# Each phase meets each signal in turn.
		signal=${SIGNALS[(taken % ${#phases[@]} + taken / ${#phases[@]} + BATS_TEST_NUMBER) % 4]}
		if ! kill_in "$phase" "$signal"; then
			equal $STATUS 0 || fail "$(cat errors)"
			continue
		fi
		equal $STATUS $((128 + $(kill -l "$signal"))) || fail "$(cat errors)"
		work_dies
		all_is_well "$RUNNER"
		# The janitor leaves a filesystem that it has not been told of yet, which would need --wipe.
		[[ -z ${DEVICE-} || $signal != KILL || -z $(wipefs "$DEVICE") ]] || blkdiscard -fz "$DEVICE"
		[ -z "${DEVICE-}" ] || equal "$(wipefs "$DEVICE")" ""
		taken=$((taken + 1))
		echo "$phase" >>"$WORK/taken"
	done
	$RUNNER contest run "${OPTIONS[@]}" --resume >/dev/null
	equal "$(samples .number | xargs)" "1 2 3 4"
	echo "# $(sort "$WORK/taken" | uniq -c | xargs)" >&3
}

@test "killed at any moment: an ordinary user's run in a directory" {
	kill_at_moments 5 40 as_user
}

@test "killed at any moment: root's run in a directory, with a memory bound" {
	need_root
	need_memory_cgroup
	kill_at_moments 5 40 env mem_load --set mem_load.budget=32M --shard 2/2
}

@test "killed at any moment: a run on an image" {
	need_types ext4
	kill_at_moments 6 60 env --fs ext4 --size 64M
}

@test "killed at any moment: a run on a device" {
	need_types ext4
	own_device 64M
	kill_at_moments 6 24 env --fs ext4 --device "$DEVICE"
}

@test "killed at any moment: an ordinary user's run with a guest" {
	need_uml
	kill_at_moments 1 20 as_user --guest uml --memory 64M --size 64M
}

@test "killed at any moment: root's run with a guest" {
	need_root
	need_uml
	is_full || skip "only with FAULTS=all"
	kill_at_moments 0 16 env --guest uml --memory 64M --size 64M
}
