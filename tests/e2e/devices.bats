#!/usr/bin/env bats
# --device and its guard, on loop devices of the tests' own.
# bats file_tags=unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2030,SC2031
source "$BATS_TEST_DIRNAME/helpers.bash"

# untouched WORDS OPTION...: the device is refused, and not one byte of it changes.
untouched() {
	local before
	sync "$DEVICE"
	before=$(cksum <"$IMAGE")
	refused "$1" --fs ext4 --command true "${@:2}"
	sync "$DEVICE"
	equal "$(cksum <"$IMAGE")" "$before"
}

# attach VARIABLE LOSETUP_ARGUMENT...: one more loop device, which is detached before the others.
attach() {
	printf -v "$1" %s "$(losetup -f --show "${@:2}")"
	OWN_LOOPS=("${!1}" "${OWN_LOOPS[@]}")
}

# mounted DEVICE: a new filesystem on it, read-only so that the image stays as it is.
mounted() {
	mkfs.ext4 -q "$1"
	mkdir -p "$WORK/mnt"
	mount -o ro "$1" "$WORK/mnt"
}

# partition START,SECTORS...: of DEVICE. partx reads the table for a kernel that cannot.
partition() {
	printf '%s\n' "$@" | sfdisk -q --no-tell-kernel "$DEVICE"
	partx -u "$DEVICE"
	[ -b "${DEVICE}p1" ] || skip "no device node appears for a partition"
}

accepted() {
	contest run --dry-run --fs ext4 --command true "$@"
}

# scribble KIB_OFFSET: 4K of data without a signature.
scribble() {
	yes precious | dd of="$DEVICE" bs=1K count=4 seek="$1" iflag=fullblock conv=fsync status=none
}

# bats test_tags=sanitized
@test "a blank device takes each filesystem in turn, and the next run needs no --wipe" {
	need_types ext4 btrfs
	own_device 200M --direct-io=on
	measure -n 2 --fs ext4,btrfs --device "$DEVICE" \
		--command "mkdir once && findmnt -no FSTYPE,SOURCE -T . >>$PWD/seen"
	equal "$(xargs <seen)" "ext4 $DEVICE btrfs $DEVICE btrfs $DEVICE ext4 $DEVICE"
	equal "$(wipefs "$DEVICE")" ""
	equal "$(head -n 1 "$DEVICE")" "contest scratch device, version 1"
	accepted --device "$DEVICE"
}

# bats test_tags=sanitized
@test "data without a signature is refused without --wipe, at either end or between" {
	for place in 0 3000 $((512 * 1024)) $((1021 * 1024)) $((1024 * 1024 - 4)); do
		own_device 1G
		scribble "$place"
		refused "holds data, though of no known kind; give --wipe" --fs ext4 --device "$DEVICE"
	done
	# A 1024th of the device meets a sampled block wherever it lies.
	own_device 1G
	head -c 1M /dev/urandom | dd of="$DEVICE" bs=1K seek=333333 conv=fsync status=none
	refused "holds data" --fs ext4 --device "$DEVICE"
	# A small device is read whole, to its last sector.
	own_device $((32 * 1024 + 5))K
	scribble $((32 * 1024 + 1))
	untouched "holds data" --device "$DEVICE"
	tr '\0' '\377' </dev/zero | head -c $((32 * 1024 + 5))K >"$DEVICE"
	accepted --device "$DEVICE"
}

@test "the mark holds only while the device is as the run left it" {
	own_device 64M
	head -c 64M /dev/urandom >"$DEVICE"
	untouched "give --wipe" --device "$DEVICE"
	measure -n 1 --fs ext4 --device "$DEVICE" --wipe --command true
	measure -n 1 --fs ext4 --device "$DEVICE" --command true
	cp "$IMAGE" "$WORK/marked"
	for place in 1 30001 $((64 * 1024 - 4)); do
		scribble "$place"
		untouched "changed since contest last used it; give --wipe" --device "$DEVICE"
		dd if="$WORK/marked" of="$DEVICE" bs=1M conv=fsync status=none
	done
	accepted --device "$DEVICE"
	printf precious | dd of="$DEVICE" bs=1 seek=400 conv=fsync status=none
	untouched "changed since" --device "$DEVICE"
	own_device 65M
	dd if="$WORK/marked" of="$DEVICE" bs=1M conv=fsync status=none
	untouched "changed since" --device "$DEVICE"
}

@test "a device that its host caches is marked" {
	own_device 64M
	measure -n 1 --fs ext4 --device "$DEVICE" --command true
	contains "$(cell no_load notes)" "not a disk measurement"
}

@test "a signature is refused without --wipe, also through a link" {
	own_device 64M
	mkswap -q "$DEVICE"
	untouched "signature of swap" --device "$DEVICE"
	mkfs.ext2 -q -F "$DEVICE"
	ln -s "$DEVICE" link
	untouched "signature of ext2; give --wipe" --device link
	accepted --device "$DEVICE" --wipe
	untouched "signature of ext2" --device "$DEVICE"
	measure -n 1 --fs ext4 --device link --wipe --command true
	equal "$(cell no_load runs)" 1
}

@test "partitions are refused without --wipe" {
	own_device 64M --partscan
	printf 'label: gpt\n,20M\n' | sfdisk -q "$DEVICE"
	untouched "gpt partition table" --device "$DEVICE"
	measure -n 1 --fs ext4 --device "$DEVICE" --wipe --command true
	equal "$(wipefs "$DEVICE") $(lsblk -nro NAME "$DEVICE" | wc -l)" " 1"
}

@test "a mounted device is refused even with --wipe" {
	own_device 64M
	mounted "$DEVICE"
	untouched "mounted or in use" --device "$DEVICE" --wipe
	umount "$WORK/mnt"
	# In a namespace that contest cannot see.
	# shellcheck disable=SC2016
	exits 2 "mounted or in use" unshare -m sh -c 'mount -o ro "$0" "$1" &&
		nsenter -t "$2" -m contest run --out "$3" --fs ext4 --device "$0" --wipe' \
		"$DEVICE" "$WORK/mnt" $$ "$PWD/out.jsonl"
}

@test "a device with a mounted partition is refused even with --wipe" {
	own_device 64M --partscan
	partition 2048,40960
	mounted "${DEVICE}p1"
	untouched "mounted or in use" --device "$DEVICE" --wipe
}

@test "a held, shared or read-only device is refused even with --wipe" {
	own_device 64M
	attach OTHER "$DEVICE"
	untouched "held by ${OTHER#/dev/}" --device "$DEVICE" --wipe
	own_device 64M
	attach OTHER "$IMAGE"
	untouched "also held by" --device "$DEVICE" --wipe
	own_device 64M --read-only
	untouched "read-only" --device "$DEVICE" --wipe
}

# bats test_tags=sanitized
@test "a mounted image is refused under any other name, and under none" {
	own_device 64M
	mounted "$DEVICE"
	ln "$IMAGE" "$WORK/hard"
	attach OTHER "$WORK/hard"
	untouched "also held by ${DEVICE#/dev/}" --device "$OTHER" --wipe
	rm "$WORK/hard"
	untouched "also held by ${DEVICE#/dev/}" --device "$OTHER" --wipe
	touch "$WORK/bound"
	# shellcheck disable=SC2016
	OTHER=$(unshare -m sh -c 'mount --bind "$0" "$1" && losetup -f --show "$1"' "$IMAGE" "$WORK/bound")
	OWN_LOOPS+=("$OTHER")
	untouched "also held by" --device "$OTHER" --wipe
}

@test "loop devices on one image are refused only if they share a byte" {
	own_device 96M --offset 32M --sizelimit 32M
	mounted "$DEVICE"
	attach OTHER --offset 64M "$IMAGE"
	measure -n 1 --fs ext4 --device "$OTHER" --command true
	attach OTHER --sizelimit 32M "$IMAGE"
	measure -n 1 --fs ext4 --device "$OTHER" --command true
	e2fsck -fn "$DEVICE"
	losetup -d "${OWN_LOOPS[@]:0:2}"
	OWN_LOOPS=("$DEVICE")
	attach OTHER --sizelimit $((32 * 1024 * 1024 + 512)) "$IMAGE"
	untouched "also held by ${DEVICE#/dev/}" --device "$OTHER" --wipe
	attach OTHER --offset $((64 * 1024 * 1024 - 512)) "$IMAGE"
	untouched "also held by ${DEVICE#/dev/}" --device "$OTHER" --wipe
}

@test "a loop device stacked on a mounted one is refused, at any depth" {
	own_device 64M
	attach OTHER --offset 1M "$DEVICE"
	attach TOP --offset 1M "$OTHER"
	accepted --device "$TOP"
	mounted "$DEVICE"
	untouched "with ${DEVICE#/dev/}, which is mounted" --device "$TOP" --wipe
}

# bats test_tags=sanitized
@test "a loop device over partitions is refused only if it reaches a mounted one" {
	own_device 96M --partscan
	partition 2048,65536 67584,65536
	mounted "${DEVICE}p1"
	accepted --device "${DEVICE}p2"
	attach OTHER "${DEVICE}p2"
	accepted --device "$OTHER"
	attach TOP --offset 32M --sizelimit 1M "$DEVICE"
	untouched "with ${DEVICE#/dev/}p1, which is mounted" --device "$TOP" --wipe
	attach TOP --sizelimit 1M "${DEVICE}p1"
	untouched "with ${DEVICE#/dev/}p1, which is mounted" --device "$TOP" --wipe
	attach TOP --offset 40M "$IMAGE"
	untouched "also held by" --device "${DEVICE}p2" --wipe
}

@test "an image on a mounted filesystem is not that filesystem" {
	own_device 128M
	mounted "$DEVICE"
	mount -o remount,rw "$WORK/mnt"
	truncate -s 64M "$WORK/mnt/inner"
	attach OTHER "$WORK/mnt/inner"
	measure -n 1 --fs ext4 --device "$OTHER" --command true
}

@test "a device or image that a process has open for writing is refused even with --wipe" {
	own_device 64M
	for path in "$DEVICE" "$IMAGE"; do
		untouched "has its storage open for writing" --device "$DEVICE" --wipe 8<>"$path"
		accepted --device "$DEVICE" 8<"$path"
	done
}

# bats test_tags=sanitized
@test "a UUID that is mounted is refused even with --wipe, also inside a partition" {
	own_device 64M
	original=$DEVICE
	mounted "$original"
	own_device 64M
	cp "$original" "$DEVICE"
	untouched "is mounted or in use on ${original#/dev/}" --device "$DEVICE" --wipe
	own_device 96M
	echo ,64M | sfdisk -q "$IMAGE"
	dd if="$original" of="$DEVICE" bs=1M seek=1 conv=fsync status=none
	untouched "is mounted or in use on ${original#/dev/}" --device "$DEVICE" --wipe
	umount "$WORK/mnt"
	accepted --device "$DEVICE" --wipe
	# shellcheck disable=SC2016
	exits 2 "is mounted or in use on" unshare -m sh -c 'mount -o ro "$0" "$1" &&
		nsenter -t "$2" -m contest run --dry-run --command true --fs ext4 --device "$3" --wipe' \
		"$original" "$WORK/mnt" $$ "$DEVICE"
}

@test "a device that comes into use during a run is not formatted again" {
	own_device 64M
	exits 1 "also held by" measure -n 2 --remake --fs ext4 --device "$DEVICE" --command true \
		--after "losetup -f --show $IMAGE >>$PWD/other"
	mapfile -t -O 1 OWN_LOOPS <other
	equal "$(samples .round) $(blkid -po value -s TYPE "$DEVICE")" "1 ext4"
}

@test "after KILL the device is marked, if it holds the run's filesystem or mkfs had left none" {
	own_device 64M
	# shellcheck disable=SC2016
	halt='touch "$MARK"; sleep 98762'
	mkdir "$WORK/bin"
	printf '#!/bin/sh\nyes | head -c 1M >%s\n%s\n' "$DEVICE" "$halt" >"$WORK/bin/mkfs.ext4"
	chmod +x "$WORK/bin/mkfs.ext4"
	for path in "$PATH" "$WORK/bin:$PATH"; do
		rm -f halted out.jsonl
		PATH=$path MARK=$PWD/halted contest run -q --out out.jsonl --fs ext4 \
			--device "$DEVICE" --command "$halt" 3>&- &
		await test -e halted
		janitor=$(pgrep -P $! contest-janitor)
		kill -KILL $!
		exited 137 $!
		await sh -c "! ps -o stat= $janitor | grep -qv Z"
		accepted --device "$DEVICE"
	done
}

@test "a device that another run has is refused, by any route" {
	own_device 64M
	exits 2 "has locked it" flock "$DEVICE" contest run --fs ext4 --device "$DEVICE" --wipe
	attach OTHER "$DEVICE"
	exits 2 "which another program has locked" \
		flock "$DEVICE" contest run --fs ext4 --device "$OTHER" --wipe
}

@test "a mistyped mount option is found before the device is erased" {
	own_device 64M
	mkfs.ext2 -q "$DEVICE"
	untouched "xfs is a filesystem, not a mount option" --device "$DEVICE" --wipe --fs ext2:sync,xfs
	[ "$(uname -r | cut -d. -f1)" -ge 6 ] || skip "this kernel's ext4 cannot be asked in advance"
	untouched "does not take the mount option noatme" --device "$DEVICE" --wipe --fs ext4:noatme
}

@test "mkfs options cannot name a second device" {
	own_device 64M
	untouched "could overwrite $DEVICE" --mkfs "ext4=-J device=$DEVICE"
	untouched "could overwrite $IMAGE" --fs btrfs --mkfs "btrfs=$IMAGE"
}

@test "what is no block device is refused" {
	echo precious >file
	mkfifo fifo
	refused "not a block device" --fs ext4 --device file --wipe
	refused "not a block device" --fs ext4 --device fifo --wipe
	refused "No such file" --fs ext4 --device missing
	equal "$(cat file)" precious
}

@test "device-mapper, RAID, two paths to a disk and a swap file are seen through, in a guest" {
	need_uml
	need_programs dmsetup
	measure -n 1 --guest uml --memory 256M --size 256M --no-monitors --timeout 120 \
		--command "bash '$BATS_TEST_DIRNAME/stacks.bash'" || fail "$(samples .error)"
	equal "$(samples .status)" ok
}
