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
	notes=$(contest run "${settings[@]}" --fs jfs --set queue.scheduler=bfq --set io_load.sync=range)
	lacks "$notes" "no effect"
}

# bats test_tags=unhurried
@test "a setting that only a guest's kernel can judge is refused before any sample" {
	need_uml
	exits 2 "the nearest is queue.iosched/slice_idle" contest run "${GUEST[@]}" --out out.jsonl \
		--fs ext2 --disk ssd --size 32M --set queue.scheduler=bfq --set queue.iosched/slice_idel=0
	[ ! -e out.jsonl ]
}

# The job must last many of bfq's time slices. With bfq's heuristics on, the plain reader's share of
# so short a job is chance: the Ratio is then anywhere from 1.2 to 5.
# bats test_tags=unhurried
@test "under bfq on a modelled disk, an idle reader slows the job less" {
	need_uml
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
	need_programs strace
	cp "$BATS_TEST_DIRNAME/guest-as-host" .
	measure -n 1 "${GUEST[@]}" --fs ext4 --disk ssd --cpu-speed 1 --size 256M --timeout 3m \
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

# bats test_tags=unhurried
@test "no warning stands beside a limit on a load that flushes its own writes" {
	need_types ext4
	has_cgroup blkio.throttle.write_bps_device || skip "needs the blkio controller of cgroup v1"
	local run=(contest run --dry-run --fs ext4 --command true io_load --set io_load.size=8M --set io_load.io_max=8M)
	lacks "$("${run[@]}")" "no effect"
	contains "$("${run[@]}" --set io_load.sync=none)" "io_max has no effect"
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

# own_mount TYPE: mounts a loop device of our own on $WORK/mnt, and sets QUEUE.
own_mount() {
	need_types "$1"
	own_device 128M
	"mkfs.$1" -q "$DEVICE" >/dev/null
	mkdir "$WORK/mnt"
	mount "$DEVICE" "$WORK/mnt"
	QUEUE=/sys/block/${DEVICE#/dev/}/queue
}

# bats test_tags=unhurried
@test "two runs never change one disk's settings at once, whatever their CONTEST_LOCK" {
	own_mount ext4
	local before first run=(contest run -q -n 1 --no-retakes --dir "$WORK/mnt")
	before=$(<"$QUEUE/read_ahead_kb")
	CONTEST_LOCK=$WORK/a "${run[@]}" --out a.jsonl --set queue.read_ahead_kb=36 \
		--command "touch $LOADED; until [ -e $PWD/go ]; do sleep 0.02; done" >/dev/null 3>&- &
	first=$!
	await test -e "$LOADED"
	CONTEST_LOCK_WAIT=0.1 exits 2 "wait longer with CONTEST_LOCK_WAIT" \
		"${run[@]}" --out b.jsonl --set queue.nr_requests=16 --command true
	"${run[@]}" --out b.jsonl --set queue.read_ahead_kb=72 --command true >/dev/null 2>errors 3>&- &
	await grep -qs "waiting for another run" errors
	touch go
	exited 0 "$first"
	exited 0 $!
	equal "$(jq '.facts.read_ahead_kb // empty' a.jsonl b.jsonl | xargs) $(<"$QUEUE/read_ahead_kb")" "36 72 $before"

	"${run[@]}" --out c.jsonl --set queue.read_ahead_kb=36 --command \
		"${run[*]} --out $PWD/d.jsonl --set queue.read_ahead_kb=72 --command true 2>$PWD/errors; [ \$? = 2 ]"
	contains "$(<errors)" "this one cannot wait"
	equal "$(<"$QUEUE/read_ahead_kb")" "$before"
}

# bats test_tags=unhurried
@test "the queue's settings are recorded as they were in force, and btrfs has its own read-ahead" {
	own_mount btrfs
	local bdi
	bdi=/sys/fs/btrfs/$(blkid -p -o value -s UUID "$DEVICE")/bdi
	echo 4444 >"$bdi/read_ahead_kb"
	measure -n 1 --dir "$WORK/mnt" --command "cat $bdi/read_ahead_kb >$LOADED"
	equal "$(samples '.facts | "\(.read_ahead_kb) \(.nr_requests) \(.rotational) \(.wbt_lat_usec)"')" \
		"4444 $(cat "$QUEUE"/{nr_requests,rotational} | xargs) $(cat "$QUEUE/wbt_lat_usec" || echo null)"
	mv out.jsonl old.jsonl
	measure -n 1 --dir "$WORK/mnt" --set queue.read_ahead_kb=64 --command "cat $bdi/read_ahead_kb >$LOADED"
	equal "$(samples .facts.read_ahead_kb) $(<"$LOADED") $(<"$bdi/read_ahead_kb")" "64 64 4444"
	contains "$(contest compare old.jsonl out.jsonl)" "read_ahead_kb: 4444 -> 64"
}

# bats test_tags=unhurried
@test "a file without the queue's settings compares with one that has them, row by row" {
	mkdir a b
	measure -n 1 --dir a --dir b --command true
	jq -c 'del(.facts.read_ahead_kb, .facts.nr_requests, .facts.wbt_lat_usec)' out.jsonl >old.jsonl
	jq -c 'if .facts then .facts += {read_ahead_kb: 8, nr_requests: 9} else . end | .run = "1"' out.jsonl >new.jsonl
	equal "$(contest compare --format csv old.jsonl new.jsonl | wc -l)" \
		"$(contest compare --format csv out.jsonl <(jq -c '.run = "1"' out.jsonl) | wc -l)"
	lacks "$(contest compare old.jsonl new.jsonl)" read_ahead_kb
}

# bats test_tags=unhurried
@test "a report says when its rows differ in a setting of the queue, and has it as a column" {
	local old=$BATS_TEST_DIRNAME/../fixtures/0.2.0-phases.jsonl
	jq -c 'if .facts then .facts += {read_ahead_kb: (if .facts.type == "xfs" then 4096 else 128 end),
		nr_requests: 64, wbt_lat_usec: 0} else . end' "$old" >new.jsonl
	contains "$(contest report new.jsonl | tr -s ' \n' ' ')" "the rows differ in read_ahead_kb (128 on ext4, 4096 on xfs), which"
	sed 's/"xfs"/"btrfs"/g' new.jsonl >btrfs.jsonl
	contains "$(contest report btrfs.jsonl | tr -s ' \n' ' ')" "btrfs reads ahead 4096K, not 128K."
	lacks "$(contest report btrfs.jsonl)" "unlike queues"
	contains "$(contest report --details btrfs.jsonl)" "unlike queues"
	contest report --format json new.jsonl >report.json
	equal "$(jq -c '[.cells[] | [.read_ahead_kb, .nr_requests, .wbt_lat_usec]]' report.json)" "[[128,64,0],[4096,64,0]]"
	contest report --format json "$old" >report.json
	equal "$(cell no_load read_ahead_kb | xargs)" "null null"
	lacks "$(cell no_load notes)" "unlike queues"
}
