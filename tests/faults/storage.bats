#!/usr/bin/env bats
# Disks that fill, turn read-only or fail; and results files that are cut.
# bats file_tags=unhurried
# shellcheck source=tests/faults/helpers.bash disable=SC2016,SC2030,SC2031
source "$BATS_TEST_DIRNAME/helpers.bash"

# in_round N COMMAND: a hook that runs the command in that round alone.
in_round() {
	echo "[ \$CONTEST_ROUND != $1 ] || { $2; }"
}

@test "a target that fills voids its samples until there is room again" {
	own_filesystem tmpfs 32M
	exits 1 "No space left on device" measure -n 3 --dir "$MNT" --job scan --set scan.size=1M \
		--warmup 0.1 io_load --set io_load.size=8M \
		--before "$(in_round 2 "fallocate -l 26M $MNT/filler")" --after "rm -f $MNT/filler"
	equal "$(cell io_load runs) $(cell io_load failed) $(ls -AI .notes "$MNT")" "2 1 "
}

@test "a target that turns read-only stops the run, and is cleaned once it can be" {
	own_filesystem ext4 64M
	exits 1 "Read-only file system" measure -n 3 --dir "$MNT" --command true \
		--before "$(in_round 2 "mount -o remount,ro $MNT")"
	contains "$ERR" '"contest clean" removes what is left'
	equal "$(samples .status | xargs)" "ok failed"
	exits 1 "Read-only file system" contest clean
	mount -o remount,rw "$MNT"
	contest clean
	equal "$(ls -AI .notes "$MNT")" lost+found
}

@test "write errors from a device never give a time" {
	need_types ext4
	own_filesystem tmpfs 100M
	truncate -s 96M "$MNT/sparse"
	DEVICE=$(losetup -f --show "$MNT/sparse")
	OWN_LOOPS+=("$DEVICE")
	# The job succeeds, since its data stays in the cache. The device fails when that is written.
	exits 1 "cannot sync" measure -n 2 --fs ext4 --device "$DEVICE" \
		--command "[ ! -e $MNT/filler ] || head -c 20M /dev/urandom >file" \
		--before "$(in_round 2 "! cat /dev/zero >$MNT/filler")"
	equal "$(samples .status | xargs)" "ok failed"
	losetup -d "$DEVICE"
	OWN_LOOPS=()
}

@test "an image whose disk fails or fills gives no time, and one that cannot be made is an error" {
	own_filesystem ext4 256M
	# Its space is reserved, so a full disk does it no harm.
	measure -n 1 --fs ext4 --size 64M --workdir "$MNT" --command 'head -c 8M /dev/urandom >file' \
		--before "! cat /dev/zero >$MNT/filler" --after "rm $MNT/filler"
	exits 1 "cannot make an image" measure -n 1 --fs ext4 --fs ext4 --size 64M --workdir "$MNT" \
		--no-remake --command true --set command.prepare="chattr +i $MNT"
	chattr -i "$MNT"
	need_programs xfs_io
	exits 1 "Input/output error" measure -n 2 --no-remake --fs ext4 --size 64M --workdir "$MNT" \
		--command "head -c 8M /dev/urandom >file; mkdir once || xfs_io -x -c shutdown $MNT"
	equal "$(samples .status | xargs)" "ok failed"
}

@test "a read error in a load voids the sample" {
	need_types xfs
	need_programs xfs_io
	exits 1 "Input/output error" measure -n 1 --fs xfs --size 320M --warmup 0.1 read_load \
		--set read_load.size=8M --before "[ \$CONTEST_LOAD = no_load ] || touch $PWD/loaded" \
		--command "[ ! -e $PWD/loaded ] || { xfs_io -x -c shutdown . && sleep 1; }"
	# The filesystem has failed, so the sample is tried on two new ones.
	equal "$(cell read_load runs) $(cell read_load failed)" "0 3"
}

@test "a results' disk that fills stops the run, which is resumed once there is room" {
	own_filesystem tmpfs 64K
	head -c 52K /dev/zero >"$MNT/filler"
	exits 1 "cannot write $MNT/out.jsonl: No space left" contest run -q -n 20 --no-retakes --command true --out "$MNT/out.jsonl"
	cp "$MNT/out.jsonl" cut.jsonl
	rm "$MNT/filler"
	contest run -q --resume --out "$MNT/out.jsonl" >/dev/null
	cp "$MNT/out.jsonl" .
	equal "$(samples .number | xargs)" "$(seq 20 | xargs)"
}

@test "a results' disk that is read-only, or fails a write or a sync, is an error" {
	need_strace
	# The third record is the second sample, which is in the file if only its sync fails.
	for fault in "write:error=EROFS:when=3 1" "fdatasync:error=EIO:when=3 2"; do
		rm -f out.jsonl
		touch out.jsonl
		exits 1 "cannot write out.jsonl" strace -o /dev/null -P out.jsonl -e "inject=${fault% *}" \
			contest run -q -n 5 --command true --resume --out out.jsonl
		equal "$(samples .number | wc -l)" "${fault#* }"
	done
	own_filesystem tmpfs 64K
	mount -o remount,ro "$MNT"
	refused "Read-only file system" --command true --out "$MNT/out.jsonl"
}

@test "a mkfs that hangs is ended by a signal, and one that fails leaves the device marked" {
	need_types ext4
	own_device 64M
	printf '#!/bin/sh\n%s "$@"\ntouch made\n[ -e fail ] || sleep 98761\nexit 1\n' \
		"$(command -v mkfs.ext4)" >"$WORK/mkfs.ext4"
	chmod +x "$WORK/mkfs.ext4"
	start --fs ext4 --device "$DEVICE" --command true
	await test -e made
	kill "$PID"
	ends 143
	touch fail
	exits 1 "mkfs.ext4 exited with status 1" measure --fs ext4 --device "$DEVICE" --command true
	equal "$(wipefs "$DEVICE")" ""
	contest run --dry-run --fs ext4 --device "$DEVICE" --command true
}

@test "a results file that is cut loses one record at most, and is resumed" {
	options=(-q -n 2 --no-monitors --command true --out out.jsonl)
	contest run "${options[@]}" >/dev/null
	mv out.jsonl whole
	size=$(wc -c <whole)
	first=$(head -n 1 whole | wc -c)
	cuts=(0 1 20 $((first - 2)) $((first - 1)) "$first" $((first + 1)) $((size - 2)) $((size - 1)))
	! is_full || mapfile -t -O ${#cuts[@]} cuts < <(seq 2 7 "$size")
	for cut in "${cuts[@]}"; do
		echo "cut at $cut"
		head -c "$cut" whole >out.jsonl
		kept=$(jq -Rr 'fromjson? | .record' out.jsonl | wc -l)
		[ -z "$(tail -c 1 out.jsonl)" ] || tail -n 1 out.jsonl | jq . >/dev/null 2>&1 ||
			exits $((kept ? 0 : 2)) "cut off" contest report out.jsonl
		contest run "${options[@]}" --resume >/dev/null 2>&1
		equal "$(samples .number | xargs)" "1 2"
		equal "$(head -n "$kept" out.jsonl)" "$(head -n "$kept" whole)"
	done
	{ head -n 2 whole; head -c 300 /dev/zero; } >out.jsonl
	contest run "${options[@]}" --resume >/dev/null 2>&1
	equal "$(samples .number | xargs)" "1 2"
}
