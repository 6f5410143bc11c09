# After every case: nothing of contest's is left, the user's files are as they were, every results
# file can be read, and the next run works. FAULTS=all takes the full number of moments and samples.
# shellcheck source=tests/e2e/helpers.bash
source "$(dirname "${BASH_SOURCE[0]}")/../e2e/helpers.bash"

setup() {
	enter_work
	# Named and linked so as to tempt a careless clean-up.
	mkdir -p "$WORK/precious/sub" .contest-backup
	echo precious | tee "$WORK/precious/sub/file" .contest-backup/file >notes
	ln -s "$WORK/precious" link
	BEFORE=$(traces)
	USERS_FILES=$(users_files)
}

teardown() {
	local status=0
	[ -n "${BATS_TEST_SKIPPED-}" ] || all_is_well env || status=1
	leave_work && return $status
}

users_files() {
	cd "$WORK" || return
	find precious run/.contest-backup run/notes run/link -printf '%p %y %m %u %s %l\n' \
		-type f -exec cksum {} \;
}

# all_is_well RUNNER: the checks above. The RUNNER, env or as_user, starts the next run.
all_is_well() {
	local file whole
	cd "$WORK/run" || return
	# The test's own loop devices are still there.
	BEFORE=$({ echo "$BEFORE"; [ -z "${DEVICE-}" ] || echo "/sys/block/${DEVICE#/dev/}/loop/backing_file"; } | sort -u) \
		await_no_traces || return
	equal "$(users_files)" "$USERS_FILES" || return
	if [ -n "${MNT-}" ]; then
		# A test may have shut it down.
		cat "$MNT/.notes" >/dev/null 2>&1 || { umount "$MNT" && mount "$DEVICE" "$MNT"; }
		equal "$(cat "$MNT/.notes")" precious || return
	fi
	for file in *.jsonl results/*.jsonl; do
		[ -e "$file" ] || continue
		whole=$(jq -Rn '[inputs | fromjson? | select(.record == "sample" and (.retaken and .disturbed | not))] | length' "$file")
		# A file that was cut before its first sample is refused, and counts as 0.
		equal "$(command contest report --format json "$file" 2>/dev/null |
			jq -s '[.[].cells[] | .runs + .failed] | add // 0')" "$whole" || return
	done
	"$@" contest run -q -n 1 --command true --out next --format csv >/dev/null && rm next
}

is_full() {
	[ "${FAULTS-}" = all ]
}

# own_filesystem TYPE SIZE: mounts a new one at MNT.
own_filesystem() {
	need_root
	MNT=$WORK/mnt
	mkdir "$MNT"
	if [ "$1" = tmpfs ]; then
		mount -t tmpfs -o "size=$2" none "$MNT"
	else
		need_types "$1"
		own_device "$2"
		"mkfs.$1" -q "$DEVICE"
		mount "$DEVICE" "$MNT"
	fi
	echo precious >"$MNT/.notes"
	sync "$MNT/.notes"
}

# start OPTION...: a run in the background, whose id is in PID.
start() {
	contest run -q "$@" >table 2>errors 3>&- &
	PID=$!
}

# ends STATUS: waits for that run.
ends() {
	exited "$1" "$PID" || fail "$(cat errors)"
}

# The janitor and the supervisors too, as "pkill -9 contest" would.
crash() {
	local children
	children=$(pgrep -P "$PID")
	# shellcheck disable=SC2086
	kill -STOP $children && kill -KILL "$PID" $children
	ends 137
}

work_is_dead() {
	! pgrep -r R,S,D,T -f '^sleep 9876|CONTEST_BOOT_FILES[=]' && ! pgrep -r R,S,D,T -x contest-work
}

work_dies() {
	await work_is_dead >/dev/null || fail "the work lives on: $(new_traces)"
}
