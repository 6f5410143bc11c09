#!/usr/bin/env bats
# Schedulers, priorities, limits and writeback. Only guests and our own loop devices are changed.
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

GUEST=(--guest uml --memory 128M --command true)

# bats test_tags=unhurried
@test "a mistyped setting gets the nearest right one, and in a plan its line" {
	need_uml
	refused "the nearest is dirty_ratio" "${GUEST[@]}" --set vm.dirty_ration=5
	refused "the nearest is scheduler" "${GUEST[@]}" --set queue.sheduler=bfq
	refused "kyber and bfq, and the nearest is mq-deadline" "${GUEST[@]}" --set queue.scheduler=deadline
	refused "the nearest is idle" "${GUEST[@]}" --set job.ionice=idel
	refused "best-effort:4 comes twice" "${GUEST[@]}" --vary job.ionice=be,best-effort:4
	refused "cancel each other" "${GUEST[@]}" --set vm.dirty_ratio=5 --set vm.dirty_bytes=8M
	refused "has no queue" "${GUEST[@]}" --fs tmpfs --set queue.scheduler=bfq
	printf '%s\n' 'guest = uml' 'vary = job.nice=0,5' 'vary = queue.scheduler=bfg,none' >plan.ini
	refused "plan.ini:3: " --plan plan.ini
	contains "$ERR" "the nearest is bfq"
}

# bats test_tags=unhurried
@test "a plan notes the settings that can have no effect" {
	need_uml
	local notes settings=(--dry-run "${GUEST[@]}" io_load --set io_load.ionice=idle
		--set io_load.io_max=1M --set io_load.io_weight=10)
	notes=$(contest run "${settings[@]}" --fs jfs --set queue.scheduler=none | xargs -0 | tr -s ' \n' ' ')
	contains "$notes" "ionice has no effect under the scheduler none"
	contains "$notes" "ionice has no effect on buffered writes"
	contains "$notes" "io_max has no effect on writeback of buffered writes on jfs"
	contains "$notes" "io_weight has no effect under the scheduler none"
	notes=$(contest run "${settings[@]}" --fs jfs --set queue.scheduler=bfq --set io_load.direct=yes)
	lacks "$notes" "no effect"
}

# bats test_tags=unhurried
@test "a setting that only a guest's kernel can judge is refused before any sample" {
	need_uml
	exits 2 "the nearest is queue.iosched/slice_idle" contest run "${GUEST[@]}" --out out.jsonl \
		--fs ext2 --size 32M --set queue.scheduler=bfq --set queue.iosched/slice_idel=0
	[ ! -e out.jsonl ]
}

# The job must last many of bfq's time slices. With bfq's heuristics on, the plain reader's share of
# so short a job is chance: the Ratio is then anywhere from 1.2 to 5.
@test "under bfq on a modelled disk, an idle reader slows the job less" {
	need_uml
	need_programs nbdkit qemu-storage-daemon
	measure -n 1 --guest uml --memory 128M --fs ext2 --disk hdd --warmup 0.3 --no-retakes \
		--set queue.scheduler=bfq --set queue.iosched/low_latency=0 \
		--set queue.iosched/strict_guarantees=1 --set vm.dirty_bytes=8M \
		--set job.nice=3 --set read_load.size=32M read_load --vary read_load.ionice=none,idle \
		--set command.prepare='head -c 160M /dev/zero >file' \
		--command '[ "$(nice)" = 3 ] && cat file >/dev/null'
	equal "$(samples '[.facts.scheduler, .facts.vm.dirty_bytes] | join(" ")' | sort -u)" "bfq 8388608"
	equal "$(samples '.facts.applied | select(."read_load.ionice") | join(" ")')" "bfq 0 1 8M 3 idle"
	jq -e '[.cells[] | select(.load == "read_load")] | sort_by(.load_params | test("idle")) |
		length == 2 and .[1].ratio < .[0].ratio * 0.85' report.json
}

# bats test_tags=unhurried
@test "a machine's own settings are announced, and put back after signals and by clean" {
	need_uml
	need_programs qemu-storage-daemon strace
	cp "$BATS_TEST_DIRNAME/guest-as-host" .
	measure -n 1 "${GUEST[@]}" --fs ext4 --size 256M --timeout 3m \
		--set command.prepare="$PWD/guest-as-host"
}

@test "a limit holds on the host, and an image's loop device gets its settings back" {
	need_types ext4
	has_cgroup blkio.throttle.read_bps_device || has_cgroup io.max || skip "no I/O cgroup can be made"
	measure -n 1 --fs ext4 --size 64M --warmup 0.3 --no-retakes --set queue.nomerges=1 \
		read_load --set read_load.size=8M --set read_load.io_max=4M --command 'sleep 1' \
		--before 'cat "$CONTEST_QUEUE/nomerges" >"$LOADED"'
	equal "$(<"$LOADED") $(samples .facts.device | xargs -I@ cat /sys/block/@/queue/nomerges | xargs)" "1 0 0"
	between 1 6 "$(samples 'select(.load > 0) | .device_read_bytes / .wall_ns * 1e9 / 1048576')"
}

@test "clean resets the loop device of a run that was killed with its janitor" {
	need_types ext4
	contest run -q --fs ext4 --size 64M --set queue.nomerges=1 --command 'touch "$LOADED"; sleep 9876' \
		--before 'echo "$CONTEST_QUEUE" >"$TMPDIR/queue"' 3>&- &
	await test -e "$LOADED"
	local queue
	queue=$(<"$TMPDIR/queue")
	kill -KILL "$(pgrep -P $! contest-janitor)" $!
	exited 137 $!
	await test ! -e "$queue/../loop"
	contains "$(contest clean)" "put back the kernel's settings"
	equal "$(<"$queue/nomerges")" 0
}
