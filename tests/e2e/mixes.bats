#!/usr/bin/env bats
# Loads that run at once, their workers and caps, direct I/O, and fio.
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

# holds FILTER: of the sample under the load.
holds() {
	equal "$(samples "select(.load != 0) | $1")" true || fail "in $(samples .load_parts)"
}

# bats test_tags=sanitized
@test "a mix is one row, with each load's progress, and a cap holds for all workers together" {
	measure -n 1 --no-retakes --warmup 0.1 --command 'sleep 1' --fairness --keep io_load+read_load+meta_load \
		--set io_load.size=1M --set io_load.workers=3 --set io_load.rate=4M \
		--set read_load.size=1M --set read_load.rate=1024G --set meta_load.rate=200
	holds '.load_passes == null and (.load_parts | length == 3 and all(.passes > 0 and .alone_passes > 0))'
	holds '.load_written_bytes == .load_parts[0].written_bytes and .load_read_bytes == .load_parts[1].read_bytes'
	holds '.load_parts | map(.cap_unit) == ["bytes", "bytes", "operations"] and
		.[0].cap_used == .[0].written_bytes and .[2].cap_used == .[2].operations'
	# A busy machine may leave a load short of its cap, but nothing lets it pass it.
	holds '(.wall_ns / 1e9 + 0.2) as $s | .load_parts | all(.cap_used < .cap * $s) and .[1].cap_used < .[1].cap / 2'
	holds '.load_parts[0] | .passes * 1048576 / .written_bytes | . > 0.95 and . < 1.05'
	equal "$(cell io_load+read_load+meta_load loads)" null
	contest report --details out.jsonl | tr -s ' ' >text
	grep -E ' read_load [0-9.]+ [0-9.]+ [0-9.]+ 0$' text
	contains "$(cell io_load+read_load+meta_load notes)" "below its cap"
	equal "$(find .contest-kept-io_load -path '*/last/file' | wc -l)" 3
	rm -r .contest-kept-*
}

# bats test_tags=unhurried
@test "a part of a mix that dies voids the sample, with its own log" {
	exits 1 "" measure -n 1 --no-retakes --warmup 60 --command true meta_load+command_load \
		--set meta_load.rate=10 --load-command 'echo out of luck; exit 3'
	holds '.status == "failed" and (.error | test("^command_load failed.*status 3")) and (.log | test("out of luck"))'
}

# bats test_tags=unhurried
@test "workers have files of their own, which a command cannot see, and room is planned for them" {
	need_root
	measure -n 1 --no-retakes --warmup 0.1 --command 'find . -type f >>"$TMPDIR/seen"; sleep 0.1' \
		read_load+fsync_load --set read_load.size=64K --set read_load.workers=2 --set fsync_load.workers=2
	equal "$(grep -c _load "$TMPDIR/seen")" 0
	refused "the run needs 64T" --command true io_load --set io_load.size=1T --set io_load.workers=64
}

# bats test_tags=alone
@test "direct I/O reaches the device where the cache would have served it" {
	need_disk
	measure -n 1 --no-retakes --warmup 0.1 --command 'sleep 0.3' read_load+io_load --set read_load.direct=1 \
		--set read_load.size=64K --set read_load.rate=8M \
		--set io_load.direct=yes --set io_load.size=64K --set io_load.rate=8M
	holds '.load_read_bytes > 262144 and .device_read_bytes > 0.8 * .load_read_bytes'
	holds '.load_written_bytes > 262144 and .device_written_bytes > 0.8 * .load_written_bytes'
}

# bats test_tags=unhurried
@test "workers, rate and direct are refused where they mean nothing" {
	refused "workers and rate are for loads" --set job.workers=2
	refused "workers and rate are for loads" --vary job.rate=1M,2M
	refused "cacherun: it does no work" cacherun --set cacherun.rate=1M
	refused "cannot have workers; set clients" dbench_load --set dbench_load.workers=2
	refused "cannot have a rate" dbench_load --set dbench_load.rate=1M
	refused "rate=20 is below 64K" io_load --set io_load.rate=20
	refused 'no parameter "direct"' meta_load --set meta_load.direct=yes
	refused "no multiple of 4K" fsync_load --set fsync_load.direct=yes --set fsync_load.block=100
	refused "does nothing with direct" io_load --set io_load.direct=yes --set io_load.sync=range
}

# bats test_tags=sanitized
@test "fio's bytes, operations and latencies are those of the job's span, in a time-based file too" {
	need_programs fio
	printf '[w]\nrw=randwrite\nbs=4k\nsize=256k\nnumjobs=2\nfdatasync=16\nrate_iops=200\ntime_based\nruntime=300\n' >w.fio
	measure -n 1 --no-retakes --warmup 1.5 --command 'sleep 0.5' fio_load --set fio_load.file=w.fio
	holds '(.load_parts[0].operations | . > 0) and .load_parts[0].operations < 400 * (.wall_ns / 1e9 + 1)'
	holds '.load_read_bytes == 0 and .load_passes == .load_written_bytes / 524288'
	holds '.load_parts[0] | (.written_bytes / 4096 - .operations | fabs) < 20 and .read_latency == null and
		.sync_latency.count > 0 and (.write_latency | 0 < .median_ns and .median_ns <= .p99_ns and .p99_ns <= .worst_ns)'
}

# Whatever else the disk writes would be taken for the bytes that fio has left in the cache.
# bats test_tags=alone
@test "fio that rests for the whole job has 0 MB/s, and is marked" {
	need_programs fio
	# The job waits for fio's first operation.
	printf '[global]\nrw=write\nbs=4k\nsize=64k\n[first]\n[late]\nstonewall\nstartdelay=300\n' >w.fio
	measure -n 1 --no-retakes --warmup 0 --command 'sleep 0.2' fio_load --set fio_load.file=w.fio
	equal "$(cell fio_load load_rate) $(cell fio_load load_rate_unit)" "0 MB/s"
	contains "$(cell fio_load notes)" "load did not reach the device"
}

# bats test_tags=unhurried
@test "fio starts again when its file ends, and its runs add up" {
	need_programs fio
	printf '[r]\nrw=read\nsize=64k\ndirectory=a/b\nstonewall\n' >r.fio
	# Each run reads the file once, and the job waits for the third fio that it sees.
	measure -n 1 --no-retakes --warmup 0 --timeout 60 fio_load --set fio_load.file=r.fio "${MARK_LOADED[@]}" \
		--command '[ -e "$LOADED" ] || exit 0
			until [ "$(sort -u pids | wc -l)" -ge 4 ]; do pgrep -x fio >>pids; sleep 0.05; done'
	holds '.load_passes >= 2 and .load_read_bytes == 65536 * .load_passes'
}

@test "fio is not credited with a burst that comes after the job" {
	need_programs fio
	# It answers as a burst begins, so the job runs in the rest that follows that one.
	printf '[w]\nrw=write\nbs=64k\nsize=256k\nthinktime=1500ms\nthinktime_blocks=4\ntime_based\nruntime=1h\n' >w.fio
	measure -n 1 --no-retakes --warmup 0.3 --command 'sleep 0.1' fio_load --set fio_load.file=w.fio
	holds '.load_written_bytes == 0'
}

@test "a fio file for another machine runs in the load's directory, and fake bytes are not counted" {
	need_programs fio
	mkdir theirs
	echo precious >theirs/file
	cat >w.fio <<-EOF
		[global]
		filesize=16k
		rw=write
		continue_on_error=all
		[reserve]
		ioengine=falloc
		filename=$PWD/theirs/file:$PWD/theirs/sub/file
		[create]
		ioengine=filecreate
		directory=$PWD/theirs
		[cut]
		ioengine=ftruncate
		filename_format=sub/\$jobname
	EOF
	exits 0 "as on its line 7" contest run -n 1 --no-retakes --out out.jsonl --warmup 0 --command 'sleep 0.3' \
		fio_load --set fio_load.file=w.fio
	holds '.load_passes > 5 and .load_written_bytes == 0'
	equal "$(ls theirs) $(<theirs/file)" "file precious"
}

# bats test_tags=unhurried
@test "a fio file that leaves the target, or that fio rejects, is refused before anything starts" {
	need_programs fio
	printf '[w]\nsize=1m\nfilename=../outside\n' >w.fio
	refused "w.fio:3: filename=" fio_load --set fio_load.file=w.fio
	printf '[w]\nsize=1m\nrw=sideways\n' >w.fio
	refused "fio does not accept" fio_load --set fio_load.file=w.fio
	printf '[w]\nsize=1t\nnumjobs=64\n' >w.fio
	refused "the run needs 64T" --command true fio_load --set fio_load.file=w.fio
	refused "give --set fio_load.file=PATH" fio_load
}

# bats test_tags=unhurried
@test "a guest runs a mix of fio and a capped load with workers" {
	need_uml
	need_programs fio
	printf '[w]\nrw=write\nsize=256k\nrate=1m\ntime_based\nruntime=300\n' >w.fio
	measure -n 1 --no-retakes --guest uml --memory 256M --fs ext4 --size 64M --disk ssd --cpu-speed 1 --no-remake --warmup 0 \
		--command 'sleep 0.5' io_load+fio_load --set fio_load.file=w.fio \
		--set io_load.size=1M --set io_load.workers=2 --set io_load.rate=5M
	holds '(.wall_ns / 1e9 + 0.2) as $s | .load_parts | all(.written_bytes > 0) and
		.[0].cap == 5242880 and .[0].written_bytes < 5242880 * $s and .[1].write_latency.count > 0'
}
