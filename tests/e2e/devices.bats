#!/usr/bin/env bats
# --device and its guard, on loop devices of the tests' own.
# bats file_tags=unhurried
# shellcheck source=tests/e2e/helpers.bash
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

# bats test_tags=sanitized
@test "a blank device takes each filesystem in turn, and is blank again afterwards" {
	need_types ext4 btrfs
	own_device 200M --direct-io=on
	measure -n 2 --fs ext4,btrfs --device "$DEVICE" \
		--command "mkdir once && findmnt -no FSTYPE,SOURCE -T . >>$PWD/seen"
	equal "$(xargs <seen)" "ext4 $DEVICE btrfs $DEVICE btrfs $DEVICE ext4 $DEVICE"
	equal "$(wipefs "$DEVICE")" ""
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
	contest run --dry-run --fs ext4 --device "$DEVICE" --wipe --command true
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
	mkfs.ext4 -q "$DEVICE"
	mkdir "$WORK/mnt"
	mount -o ro "$DEVICE" "$WORK/mnt"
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
	echo ,20M | sfdisk -q "$DEVICE"
	[ -b "${DEVICE}p1" ] || partx -a "$DEVICE" || addpart "$DEVICE" 1 2048 40960
	[ -b "${DEVICE}p1" ] || skip "no device node appears for a partition"
	mkfs.ext4 -q "${DEVICE}p1"
	mkdir "$WORK/mnt"
	mount -o ro "${DEVICE}p1" "$WORK/mnt"
	untouched "mounted or in use" --device "$DEVICE" --wipe
}

@test "a held, shared or read-only device is refused even with --wipe" {
	own_device 64M
	upper=$(losetup -f --show "$DEVICE")
	OWN_LOOPS=("$upper" "${OWN_LOOPS[@]}")
	untouched "held by ${upper#/dev/}" --device "$DEVICE" --wipe
	own_device 64M
	OWN_LOOPS+=("$(losetup -f --show "$IMAGE")")
	untouched "also held by" --device "$DEVICE" --wipe
	own_device 64M --read-only
	untouched "read-only" --device "$DEVICE" --wipe
}

@test "a device that another run has is refused" {
	own_device 64M
	exits 2 "has locked it" flock "$DEVICE" contest run --fs ext4 --device "$DEVICE" --wipe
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
