#!/usr/bin/env bats
# What lies within the timed span: the job alone, beside a load that is at work on its disk.
# bats file_tags=unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

@test "a job that only sleeps has Ratio 1 on every filesystem, and reads nothing" {
	need_uml
	need_programs mkfs.xfs mkfs.btrfs
	measure -n 1 --guest uml --cpu-speed 8 --parallel 1 --fs ext2,ext4,xfs,btrfs --size 320M --disk sdcard --command 'sleep 0.3' \
		--warmup 0.05 io_load --set io_load.size=20M
	equal "$(samples 'select(.load == 0) | .device_read_bytes' | xargs)" "0 0 0 0"
	# One read behind the load's writes would double it.
	# shellcheck disable=SC2046
	between 0.9 1.1 $(cell io_load ratio)
	# The load fills the cache 8M at a time, and the card writes 10 MB/s in requests of up to 1M.
	# shellcheck disable=SC2046
	between 0 14 $(cell io_load load_rate)
}

@test "the CPU time of the shortest job leaves out contest's work before its exec" {
	need_uml
	measure -n 3 "${VIRTUAL_GUEST[@]}" --fs ext4 --size 32M --command true
	between 30 100 "$(cell no_load cpu_pct)"
}

@test "the job waits until a writer with the lowest cap has reached the disk, and meets it there" {
	need_uml
	measure -n 1 "${VIRTUAL_GUEST[@]}" --fs ext4 --size 64M --command 'sleep 0.8' io_load \
		--set io_load.size=8M --set io_load.rate=64K --set io_load.sync=range
	between 0.5 30 "$(cell io_load head_start_s)"
	between 40960 200000 "$(samples 'select(.load == 1) | .device_written_bytes')"
}

@test "the job waits while a command fills the cache" {
	need_uml
	measure -n 1 --no-retakes --guest uml --memory 256M --fs ext2 --size 512M --disk ssd --cpu-speed 1 \
		--set command.reset='rm -f file' \
		--load-command 'while :; do head -c 1M /dev/zero; sleep 0.02; done >>file' \
		--command '[ ! -e file ] || [ $(stat -c %s file) -gt 20000000 ]'
	equal "$(cell command_load runs)" 1
}

@test "the job does not wait for a load that will never reach a disk" {
	need_types ext4 tmpfs
	measure -n 1 --no-retakes --fs ext4,tmpfs --size 64M --command true io_load \
		--set io_load.size=1M --set io_load.sync=none
	# shellcheck disable=SC2046
	between 0.3 10 $(cell io_load head_start_s)
}
