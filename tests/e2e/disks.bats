#!/usr/bin/env bats
# --disk: the server, in guests and on the host, and what happens when it fails.
# bats file_tags=unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

need_host_models() {
	need_types ext4
	[ -w /dev/fuse ] || skip "no FUSE"
}

SHOW_QUEUE='cd "$CONTEST_QUEUE" && echo $(cat rotational write_cache nr_requests max_sectors_kb read_ahead_kb wbt_lat_usec)'
# At 2M a second, filling would take 32 s and the job takes 1 s.
SLOW_DISK=(--disk 'ide2002:rate=2M' --command 'dd if=file of=/dev/null bs=256K count=8 iflag=direct'
	--set command.prepare='start=$(date +%s); dd if=/dev/urandom of=file bs=1M count=64 conv=fsync &&
		[ $(($(date +%s) - start)) -lt 30 ]')

# helper_of PID NAME
helper_of() {
	pgrep -P "$(pgrep -d, -P "$1" contest-superv)" "^$2"
}

# Starts a run whose second sample waits for the file "go", and sets PID.
start_waiting() {
	rm -f out.jsonl go
	contest run -q -n 2 --no-remake --no-retakes --out out.jsonl --format json "$@" \
		--command "! grep -q 'status.:.o[k]' '$PWD/out.jsonl' || until [ -e '$PWD/go' ]; do sleep 0.1; done" \
		>report.json 2>errors 3>&- &
	PID=$!
	await grep -qs '"status":"ok"' out.jsonl
}

# retaken WORDS: the second sample was invalid once, for that cause, and the table is complete.
retaken() {
	touch go
	exited 0 "$PID" || fail "$(cat errors)"
	equal "$(samples '"\(.round):\(.status)"' | xargs)" "1:ok 2:failed 2:ok"
	contains "$(samples .error)" "$1"
	equal "$(cell no_load runs) $(cell no_load failed)" "2 $(attempts .status | grep -c failed)"
	lacks "$(cell no_load notes)" incomplete
	contains "$(contest report --details out.jsonl | xargs -0 | tr -s '\n ' ' ')" "round 2, taken again: "
}

# note_images PID: notes the inode of each image that it holds, and how many MiB of it are written.
note_images() {
	find "/proc/$1/fd" -lname "$WORK/* (deleted)" | while read -r fd; do
		filefrag -v -b1024 "$fd" | awk -F: -v inode="$(stat -Lc %i "$fd")" \
			'/^ *[0-9]+:/ && !/unwritten/ { kib += $4 } END { print inode, kib / 1024 }'
	done | sort -u >>images
}

need_extents() {
	need_programs filefrag
	filefrag "$WORK/contest" >/dev/null || skip "/var/tmp does not show its extents"
}

@test "one image serves every filesystem and round, and is wholly written at each sample" {
	need_types ext4 xfs
	need_extents
	export WORK
	measure -n 2 --no-retakes --size 300M --fs ext4,xfs --disk host,cached --command 'mkdir once' \
		--before "$(declare -f note_images); note_images \$(cut -d' ' -f4 /proc/\$PPID/stat)"
	equal "$(uniq -c images | awk '{ print $1, $3 }')" "8 300"
}

@test "a guest's image is wholly written too, and has the sectors of the disk that holds it" {
	need_uml
	need_types ext4
	need_programs filefrag
	own_device 128M --sector-size 4096 --direct-io=on
	mkfs.ext4 -q "$DEVICE"
	mkdir "$WORK/mnt"
	mount "$DEVICE" "$WORK/mnt"
	set -- --size 64M --fs ext4 --workdir "$WORK/mnt" \
		--set command.prepare='[ "$(blockdev --getss "$(findmnt -no SOURCE -T .)")" = 4096 ]'
	measure -n 1 "$@" --command true
	lacks "$(cell no_load notes)" "not a disk measurement"
	start_waiting --guest uml --memory 64M "$@"
	note_images "$PID"
	touch go
	exited 0 "$PID"
	equal "$(cut -d' ' -f2 images) $(samples .facts.backing | uniq)" "64 ext4"
}

@test "an ordinary user's guest sees each disk's queue, and a row for each" {
	need_uml
	as_user contest run -q -n 1 --no-retakes --out out.jsonl --format json --guest uml --memory 64M --fs ext2 \
		--size 64M --disk host,cached --disk IDE2002,ssd --disk sdcard:request=64K \
		--before "($SHOW_QUEUE)"' | sed "s/^/<3>/" >/dev/kmsg' --command true >report.json
	equal "$(cell no_load disk | xargs)" "host cached ide2002 ssd sdcard:request=64K"
	equal "$(cell no_load fs | sed -n 3p)" "ext2 ide2002"
	equal "$(samples 'select(.target > 1) | "\(.target) \(.kernel_log)"' | sort)" \
		$'2 1 write back 128 128 128 75000\n3 0 write back 64 512 128 2000\n4 0 write through 128 64 128 2000'
	contains "$(samples 'select(.target == 0) | .kernel_log')" "write back"
	contains "$(cell no_load notes 'ext2 cached')" "not a disk measurement"
	contains "$(cell no_load notes 'ext2 ssd')" "modelled disk; unlike queues; limited by the host"
	lacks "$(cell no_load notes 'ext2 ide2002')" "not a disk measurement"
	contains "$(contest report --details --format mail out.jsonl)" "Model ide2002: capacity=115G"
}

@test "a guest's job waits for the model, its set-up does not, and the queue holds its depth" {
	need_uml
	cat >deepest <<-'EOF'
		for skip in $(seq 12); do
			dd if=file of=/dev/null bs=4K count=3 skip=$((skip * 1000)) iflag=direct 2>/dev/null &
		done
		for look in $(seq 40); do
			read -r reads writes </sys/block/vda/inflight && echo "$reads"
			sleep 0.02
		done | sort -n | tail -n 1 | sed 's/^/<3>/' >/dev/kmsg
		wait
	EOF
	measure -n 1 --guest uml --memory 64M --fs ext2 --size 20G "${SLOW_DISK[@]}"
	jq -e '.cells[0].time_s > 0.95' report.json
	jq -es '.[-1] | .disk_late_ns == null and .host_wall_ns > 0' out.jsonl
	measure -n 1 --guest uml --clock real --memory 64M --fs ext2 --size 128M "${SLOW_DISK[@]}"
	jq -e '.cells[0].time_s > 0.95' report.json
	jq -es '.[-1] | .disk_late_ns >= 0 and .guest_cpu_ns > 0 and .guest_cpu_ns < .wall_ns' out.jsonl
	measure -n 1 --guest uml --memory 64M --fs ext2 --size 128M --disk hdd:rpm=1000,depth=5 \
		--set command.prepare='head -c 50M /dev/urandom >file' --command "sh $PWD/deepest"
	equal "$(samples .kernel_log)" 5
}

@test "a model works on the host, and its loop device is left as it was, even after KILL" {
	need_host_models
	measure -n 1 --fs ext4 "${SLOW_DISK[@]}" --before "($SHOW_QUEUE) >'$PWD/queue'"
	jq -e '.cells[0].time_s > 0.95' report.json
	equal "$(cat queue)" "1 write back 128 128 128 75000"
	loop=$(samples .facts.device)
	has_default_queue() { grep -q '\[none\]' "/sys/block/$loop/queue/scheduler"; }
	await has_default_queue

	start_waiting --fs ext4 --disk hdd
	loop=$(samples .facts.device)
	grep -q '\[mq-deadline\]' "/sys/block/$loop/queue/scheduler"
	kill -KILL "$PID"
	exited 137 "$PID"
	await has_default_queue
	await_no_traces
}

@test "on the host, the server's death costs one sample" {
	need_host_models
	start_waiting --fs ext4 --disk hdd
	kill -KILL "$(helper_of "$PID" contest-disk)"
	retaken "its server was killed by signal 9"
}

@test "a server or a guest that is stopped or killed costs one sample, on either clock" {
	need_uml
	for clock in virtual real; do
		start_waiting --guest uml --memory 64M --fs ext2 --size 64M --disk hdd --clock $clock
		kill -KILL "$(helper_of "$PID" contest-disk)"
		retaken "the disk is lost: its server was killed"
	done
	start_waiting --guest uml --memory 64M --fs ext2 --size 64M --disk hdd
	kill -KILL "$(helper_of "$PID" linux.uml)"
	retaken "the guest: it stopped"
	for victim in "contest-disk:the disk's server" "linux.uml:the guest"; do
		start_waiting --guest uml --memory 64M --fs ext2 --size 64M --disk hdd
		helper=$(helper_of "$PID" "${victim%:*}")
		kill -STOP "$helper"
		await grep -q '^State:.T' "/proc/$helper/status"
		kill -CONT "$helper"
		retaken "${victim#*:} was suspended"
	done
}

@test "no server outlives contest, and an invalid sample is taken again on resuming" {
	need_uml
	start_waiting --guest uml --memory 64M --fs ext2 --size 64M --disk hdd
	server=$(helper_of "$PID" contest-disk)
	kill -KILL "$PID"
	exited 137 "$PID"
	await_no_traces
	run ! ps -p "$server"

	# As if the run had been killed right after it found that its first sample was invalid.
	jq -c 'select(.status != "failed") | if .record == "sample" then {record, run, status: "failed", number, round, kernel, load,
		target, job_target, attempt: 1, error: "stalled", invalid: true, retaken: true} else . end' \
		out.jsonl >cut.jsonl
	mv cut.jsonl out.jsonl
	contains "$(contest report out.jsonl)" "0 of 2 planned samples"
	touch go
	contest run -q --resume --out out.jsonl >/dev/null
	equal "$(samples '"\(.round):\(.status)"' | xargs)" "1:failed 1:ok 2:ok"
	equal "$(attempts '"\(.round):\(.attempt)"' | head -n 2 | xargs)" "1:1 1:2"
}

@test "a sparse image does not fill the filesystem that holds it" {
	need_uml
	need_root
	mkdir "$WORK/mnt"
	mount -t tmpfs -o size=200M tmpfs "$WORK/mnt"
	exits 1 "its sparse image was about to fill" contest run -n 1 --guest uml --memory 64M --fs ext2 \
		--size 128M --disk ssd --workdir "$WORK/mnt" --max-time 1m --command true \
		--set command.prepare="until [ -e '$PWD/go' ]; do sleep 0.1; done
			head -c 20M /dev/urandom >file; sync" 3>&- &
	PID=$!
	await pgrep -x contest-disk --ns $$ --nslist pid
	fallocate -l 190M "$WORK/mnt/others"
	touch go
	exited 0 "$PID"
}

# Zeros, which become holes in a model's image, and random bytes go over each other in many sizes.
VERIFY='fio --filename=file --size=4M --direct=1 --ioengine=libaio --iodepth=16 --stonewall \
	--bsrange=4k-256k --rw=randwrite --norandommap --serialize_overlap=1 --verify_state_save=0 \
	--name=bytes --verify=crc32c --name=zeros --verify=pattern --verify_pattern=0 --randseed=2 \
	--name=again --verify=crc32c --randseed=3'

@test "fio reads back what it wrote, by every way to the server" {
	need_uml
	need_programs fio
	measure -n 1 --no-retakes --guest uml --size 32M --disk host,cloud --command "$VERIFY"
	measure -n 1 --no-retakes --guest uml --size 32M --disk cloud --command "$VERIFY"
	need_host_models
	measure -n 1 --no-retakes --fs ext4 --size 32M --disk cloud:latency=5ms --command "$VERIFY"
}

@test "on the host, a model has as many requests at once as its depth" {
	need_host_models
	need_programs fio
	measure -n 1 --no-retakes --fs ext4 --size 32M --disk cloud:latency=100ms --command '
		fio --name=deep --filename="$(findmnt -no SOURCE -T .)" --readonly --direct=1 --rw=randread \
			--ioengine=libaio --iodepth=32 --io_size=1280k --minimal | cut -d";" -f8 >'"$PWD/rate"
	# 320 a second by the model, where two at a time would give 20.
	between 160 321 "$(cat rate)"
}

@test "an image has the same read-ahead whatever its loop device was used for before" {
	need_types ext4
	own_device 1M
	blockdev --setra 8192 "$DEVICE"
	losetup -d "$DEVICE"
	OWN_LOOPS=()
	measure -n 1 --no-retakes --fs ext4 --size 16M --command true
	blockdev --setra 256 "$DEVICE"
	equal "$(cell no_load read_ahead_kb)" 128
}

@test "a guest's disk rotates only if the host's does" {
	need_uml
	need_types ext4
	own_device 64M --direct-io=on
	mkfs.ext4 -q "$DEVICE"
	mkdir "$WORK/mnt"
	mount "$DEVICE" "$WORK/mnt"
	before=$(cat "/sys/block/${DEVICE#/dev/}/queue/rotational")
	for rotational in $((1 - before)) "$before"; do
		echo "$rotational" >"/sys/block/${DEVICE#/dev/}/queue/rotational"
		measure -n 1 --no-retakes --guest uml --memory 64M --size 16M --workdir "$WORK/mnt" --command true
		equal "$(samples .facts.rotational)" "$rotational"
	done
}

# bats test_tags=sanitized
@test "bad disks are refused" {
	need_uml
	refused "the choices are host, cached, ide2002, hdd, nearline, ssd, nvme, sdcard and cloud" --guest uml --disk floppy
	refused 'there is no disk ""' --guest uml --disk hdd,
	refused "host is no model" --guest uml --disk host:rate=1M
	refused "rpm" --guest uml --disk ssd:rpm=100
	refused "has room for a filesystem of 60" --guest uml --disk sdcard --size 100G
	refused "lies on a disk" --guest uml --fs tmpfs --disk hdd
	refused "--disk needs --fs" --disk hdd
	refused "--disk is for images" --fs ext4 --disk hdd --device /dev/null
}

@test "--once takes a load in the last round only" {
	measure -n 3 --command true --warmup 0 --once process_load,io_load process_load cacherun
	equal "$(cell no_load runs) $(cell cacherun runs) $(cell process_load runs)" "3 3 1"
	equal "$(samples "select(.load == $(header '.plan.loads | map(.name) | index("process_load")')) | .round")" 3
	lacks "$(cell no_load notes)" incomplete
	refused "--once no_load" --once no_load
	refused "--once cannot be used with --until" --once io_load --until 3% io_load
}

@test "results on a model whose parameters have changed are neither compared nor joined in a history" {
	need_uml
	local old=capacity=932G,offset=0,depth=32,request=512K,cache=32M,rate=174000000
	measure -n 1 --guest uml --memory 64M --fs ext2 --size 64M --disk hdd --command 'sleep 1'
	jq -c --arg old $old '.run += "-old" | if .plan then .plan.targets[].disk_model = $old |
		.started = "2020-01-01T00:00:00Z" else . end' out.jsonl >old.jsonl
	contains "$(contest report --details old.jsonl | xargs -0 | tr -d ' \n')" $old
	exits 2 "disk_model: $old -> capacity=1863G" contest compare old.jsonl out.jsonl
	equal "$(contest history --format json old.jsonl out.jsonl | jq '[.cells[].series] | unique | length')" 2
}
