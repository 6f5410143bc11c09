#!/usr/bin/env bats
# Known answers: the numbers are true. The margins allow for a shared machine.
# shellcheck source=tests/e2e/helpers.bash
source "$BATS_TEST_DIRNAME/helpers.bash"

# hiding TYPES COMMAND...: runs it in a mount namespace without cgroup mounts of those types.
hiding() {
	# shellcheck disable=SC2016
	unshare -m sh -c 'findmnt -rn -o TARGET -t "$0" | xargs -r umount -l; exec "$@"' "$@"
}

# known_answers METHOD [WRAPPER...]
known_answers() {
	build_spin
	"${@:2}" contest run -q --out out.jsonl --format json -n 2 --cpus 1 --command 'spin 1' \
		--load-command 'spin 0.2' >report.json
	equal "$(cell no_load accounting)" "$1"
	between 0.99 1.25 "$(cell no_load time_s)"
	between 80 101 "$(cell no_load cpu_pct)"
	between 1.75 2.25 "$(cell command_load ratio)" "$(cell command_load stretch)"
	between 42 55 "$(cell command_load cpu_pct)" "$(cell command_load lcpu_pct)"
	between 4.3 5.7 "$(cell command_load loads)"

	# An orphan that ends by itself, one that is killed, and one that outlives the job.
	rm out.jsonl
	"${@:2}" contest run -q --out out.jsonl -n 1 --command '
		(setsid spin 0.2 &); sh -c "spin 0.2; kill -9 \$\$"
		(setsid sh -c "spin 0.2; exec sleep 98761" &); sleep 1' \
		--load-command '(setsid spin 99 &)' >/dev/null
	# shellcheck disable=SC2046
	between 0.57 0.7 $(samples '.job_cpu_ns / 1e9')
	between 0.4 1.05 "$(samples 'select(.load == 1) | .load_cpu_ns / .wall_ns')"
	equal "$(samples 'select(.load == 1) | .load_passes')" null
	equal "$(pgrep -f "^spin 99")" ""
}

@test "spinning against spinning on one CPU doubles the time, by cgroup v1" {
	need_cgroup_v1
	known_answers "cgroup v1"
}

@test "spinning against spinning on one CPU doubles the time, by cgroup v2" {
	need_root
	need_cgroup_v2
	known_answers "cgroup v2" hiding cgroup
}

@test "spinning against spinning on one CPU doubles the time, by the process tree" {
	need_root
	known_answers "process tree" hiding cgroup,cgroup2
	contains "$(cell no_load notes)" "no cgroup"
}

# bats test_tags=unhurried
@test "cgroup v2 in a guest gives the known answer" {
	need_uml
	build_spin
	measure -n 1 "${VIRTUAL_GUEST[@]}" --cpu-speed 0.25 --fs ext2 --size 16M --warmup 0.2 \
		--command 'spin 1.5' --load-command '(setsid spin 999 &)'
	equal "$(cell no_load accounting)" "cgroup v2"
	between 1.7 2.3 "$(cell command_load ratio)"
	between 42 57 "$(cell command_load cpu_pct)" "$(cell command_load lcpu_pct)"
}

# bats test_tags=unhurried
@test "a job that sleeps half a second reads half a second and no CPU" {
	need_uml
	measure -n 3 "${VIRTUAL_GUEST[@]}" --cpu-speed 8 --fs ext2 --size 16M --no-remake --command 'sleep 0.5'
	between 0.5 0.52 "$(cell no_load time_min_s)" "$(cell no_load time_max_s)"
	between 0 2 "$(cell no_load cpu_pct)"
	equal "$(cell no_load runs) $(cell no_load ratio) $(cell no_load loads)" "3 1 0"
}

@test "the load's head start is in neither Loads nor LCPU%" {
	build_spin
	measure -n 1 --warmup 1s --command 'sleep 0.5' --load-command 'spin 0.1'
	between 1 1.1 "$(cell command_load head_start_s)"
	between 3.5 5.3 "$(cell command_load loads)"
	between 70 103 "$(cell command_load lcpu_pct)"
}

# bats test_tags=unhurried
@test "the bytes that a load claims are those that the device counted" {
	need_types ext4
	measure -n 1 --no-retakes --fs ext4 --timeout 60 "${MARK_LOADED[@]}" --command "$BATS_TEST_DIRNAME/await-device 400" \
		io_load read_load --set io_load.size=128M --set read_load.size=128M
	# Up to two 8M windows are on their way at either end of the span.
	between -20e6 20e6 "$(samples 'select(.load == 1) | .device_written_bytes - .load_written_bytes')"
	between -20e6 20e6 "$(samples 'select(.load == 2) | .device_read_bytes - .load_read_bytes')"
	between 0.99 1.01 "$(samples 'select(.load == 1) | .load_passes * 134217728 / .load_written_bytes')"
	between 0.99 1.01 "$(samples 'select(.load == 2) | .load_passes * 134217728 / .load_read_bytes')"
	equal "$(cell io_load unreached) $(cell read_load unreached)" "0 0"
}

# bats test_tags=unhurried
@test "the tar loads reach the device with sync=range and sync=pass" {
	need_types ext4
	for sync in range pass; do
		measure -n 1 --fs ext4 --timeout 60 --warmup 0 "${MARK_LOADED[@]}" \
			--command "$BATS_TEST_DIRNAME/await-device 64" ctar_load xtar_load \
			--set ctar_load.size=4M --set xtar_load.size=4M \
			--set ctar_load.sync=$sync --set xtar_load.sync=$sync
		# shellcheck disable=SC2046
		between 0.7 2 $(samples 'select(.load > 0) | .device_written_bytes / .load_written_bytes')
	done
}

@test "a load that stays in the cache is flagged" {
	need_types ext4
	measure -n 1 --fs ext4 --warmup 0.5 --command 'sleep 0.3' read_load \
		--set read_load.size=4M --set read_load.sync=none
	equal "$(cell read_load unreached)" 1
	contains "$(contest report out.jsonl)" "1 did not reach the device"
	contains "$(contest report --details out.jsonl)" "read_load (size=4M, sync=none; warmup 0.5s):"
}

@test "every cache method but warm makes the job read from the device" {
	need_types ext4
	for method in remount evict drop warm; do
		measure -n 2 --fs ext4 --size 64M --cache $method --command 'cat file' \
			--set command.prepare='head -c 8M /dev/urandom >file'
		# shellcheck disable=SC2046
		if [ $method = warm ]; then
			between 0 1e6 $(samples .device_read_bytes)
		else
			between 8388608 10e6 $(samples .device_read_bytes)
		fi
	done
}

# bats test_tags=unhurried
@test "--cpus confines job and load, and sets make's jobs" {
	# shellcheck disable=SC2016
	measure -n 1 --cpus 1 --timeout 60 --command 'echo "$(nproc) $CONTEST_JOBS" >job
		while [ -e "$LOADED" ] && [ ! -s load ]; do sleep 0.02; done' \
		--load-command 'nproc >>load; sleep 1' --warmup 0 \
		"${MARK_LOADED[@]}"
	equal "$(cat job) $(sort -u load)" "1 4 1"
}

# bats test_tags=unhurried
@test "user time, system time and faults are billed to the side that had them" {
	build_spin
	measure -n 1 --warmup 0 --command 'spin 0.4' --load-command 'dd if=/dev/zero of=/dev/null bs=1M count=50'
	equal "$(samples 'select(.load == 1) | .job_user_ns > 2 * .job_system_ns and .load_system_ns > .load_user_ns and
		.load_minor_faults > 2 * .job_minor_faults and .job_minor_faults > 0')" true || fail "$(samples .)"
}

# bats test_tags=unhurried
@test "a command load that never ends a pass has the bytes that it wrote during the job" {
	need_types ext4
	# Each side waits for the other, so the load's second write falls within the job.
	cat >"$WORK/steps" <<-END
		step() { touch $WORK/step-\$1; }
		await() { until [ -e $WORK/step-\$1 ] || [ ! -e $LOADED ]; do sleep 0.02; done; }
		write() { dd if=/dev/zero of=\$1 bs=1M count=\$1 conv=fsync status=none; }
	END
	measure -n 1 --fs ext4 --size 64M --warmup 0 --timeout 60 "${MARK_LOADED[@]}" \
		--load-command ". $WORK/steps; write 3; step 0; await 1; write 8; step 2; sleep 98761" \
		--command ". $WORK/steps; [ ! -e $LOADED ] || step 1; await 2" \
		--during ". $WORK/steps; until [ -e $WORK/step-0 ] || [ ! -e $LOADED ]; do :; done"
	# The inode's and the bitmaps' blocks count too.
	between 8388608 8500000 "$(samples 'select(.load == 1) | .load_written_bytes')" \
		"$(samples 'select(.load == 1) | .load_write_call_bytes')"
	equal "$(cell command_load loads) $(cell command_load unreached)" "null 0"
}

# bats test_tags=unhurried
@test "a command load that writes to another filesystem is flagged, and a spinner is not" {
	need_types ext4
	measure -n 1 --fs ext4 --size 32M --warmup 0.1 --command 'sleep 0.3' \
		--load-command "dd if=/dev/zero of=$WORK/elsewhere bs=1M count=16 status=none"
	equal "$(cell command_load unreached)" 1
	measure -n 1 --fs ext4 --size 32M --warmup 0.1 --command 'sleep 0.3' --load-command 'while :; do :; done'
	lacks "$(contest report --details out.jsonl)" "did not reach"
}

@test "a partition shows its disk's flushes, and nothing where the disk counts nothing" {
	need_types ext4
	need_programs sfdisk partx
	own_device 64M
	echo , | sfdisk -q "$DEVICE" 2>/dev/null
	partx -u "$DEVICE"
	[ -b "${DEVICE}p1" ] || skip "partitions get no nodes here"
	measure -n 1 --fs ext4 --device "${DEVICE}p1" --warmup 0.1 --command 'sleep 0.3' fsync_load
	positive "$(cell fsync_load device_flushes_per_s)"
	echo 0 >"/sys/block/${DEVICE##*/}/queue/iostats"
	ended=0
	measure -n 1 --fs ext4 --device "${DEVICE}p1" --warmup 0.1 --command 'sleep 0.1' fsync_load || ended=$?
	echo 1 >"/sys/block/${DEVICE##*/}/queue/iostats"
	partx -d "$DEVICE"
	equal "$ended $(cell fsync_load device_flushes_per_s) $(samples .device_written_bytes | sort -u)" "0 null null"
	lacks "$(contest report --details out.jsonl)" "did not reach"
}

# bats test_tags=unhurried
@test "a btrfs on two devices counts both" {
	need_types btrfs
	own_device 256M
	first=$DEVICE
	own_device 256M
	mkfs.btrfs -q -K -d raid1 -m raid1 "$first" "$DEVICE"
	mkdir "$WORK/mnt"
	mount -o "device=$DEVICE" "$first" "$WORK/mnt"
	measure -n 1 --no-retakes --dir "$WORK/mnt" --command 'dd if=/dev/urandom of=file bs=1M count=32 conv=fsync status=none'
	between 1.99 2.1 "$(cell no_load write_amplification)"
}
