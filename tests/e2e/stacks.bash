# shellcheck shell=bash
# The device guard on stacks that the host's kernel may lack. This is the job of a guest, in which
# it loads modules and turns swap on. It works on files in its directory, and on scsi_debug.
set -eu
grep -q 'User Mode Linux' /proc/cpuinfo
export DM_DISABLE_UDEV=1
failed=0

load() {
	sh "$(</proc/sys/kernel/modprobe)" "$@"
}

# verdict STATUS WORDS DEVICE: the guard's, with --wipe.
verdict() {
	local said status=0
	said=$(contest run --dry-run --command true --fs ext2 --wipe --device "$3" 2>&1) || status=$?
	[[ $status == "$1" && $said == *"$2"* ]] && return
	echo "line ${BASH_LINENO[1]}: status $status for $3: ${said%%$'\n'*}"
	failed=1
}

refused() {
	verdict 2 "$@"
}

accepted() {
	verdict 0 "" "$1"
}

new_loop() {
	truncate -s 64M "$1"
	losetup -f --show "$1"
}

# map NAME ROW...: prints the new device.
map() {
	printf '%s\n' "${@:2}" | dmsetup create "$1"
	echo "/dev/$(dmsetup info -c --noheadings -o blkdevname "$1")"
}

# With no UUID, so that only the route can give it away.
use() {
	mkfs.ext2 -q -F -U clear "$1"
	mount -o ro "$1" mnt
}

# mirror NAME DEVICE DEVICE
mirror() {
	local md=/sys/block/$1/md slot=0 member
	echo "$1" >/sys/module/md_mod/parameters/new_array
	echo none >"$md/metadata_version"
	echo raid1 >"$md/level"
	echo 2 >"$md/raid_disks"
	echo 32768 >"$md/component_size"
	for member in "${@:2}"; do
		cat "/sys/class/block/${member#/dev/}/dev" >"$md/new_dev"
		echo $((slot++)) >"$md/dev-${member#/dev/}/slot"
	done
	echo none >"$md/resync_start"
	echo active >"$md/array_state"
}

load -a loop dm-mod dm-crypt dm-thin-pool raid1 sd_mod
mkdir mnt

# Volumes side by side on one disk, and others that reach into the mounted one by a sector.
disk=$(new_loop volumes)
first=$(map first "0 32768 linear $disk 0")
second=$(map second "0 32768 linear $disk 32768")
use "$second"
busy="with ${second#/dev/}, which is mounted"
refused "held by dm-" "$disk"
accepted "$first"
accepted "$(map around "0 32768 linear $disk 0" "32768 32768 linear $disk 65536")"
refused "$busy" "$(map reaching "0 32768 linear $disk 98304" "32768 32768 linear $disk 65535")"
cipher="crypt cipher_null-ecb - 0"
accepted "$(map beside "0 32768 $cipher $disk 65536")"
refused "$busy" "$(map over "0 32768 $cipher $disk 1")"
other=$(new_loop stripes)
accepted "$(map apart "0 65536 striped 2 128 $other 0 $disk 0")"
refused "$busy" "$(map across "0 65536 striped 2 128 $other 0 $disk 128")"
refused "$busy" "$(losetup -f --show "$second")"
refused "also held by" "$(map twin "0 32768 linear $(losetup -f --show volumes) 32768")"
umount mnt

# Thin volumes share all of their pool, and no byte.
pool=$(map pool "0 131072 thin-pool $(new_loop metadata) $(new_loop data) 128 0")
dmsetup message pool 0 create_thin 0
dmsetup message pool 0 create_thin 1
use "$(map thin0 "0 65536 thin $pool 0")"
accepted "$(map thin1 "0 65536 thin $pool 1")"
refused "also held by" "$(losetup -f --show data)"
umount mnt

member=$(new_loop left)
mirror md0 "$member" "$(new_loop right)"
accepted /dev/md0
use /dev/md0
refused "held by md0" "$member"
refused "with md0, which is mounted" "$(losetup -f --show -o 1M /dev/md0)"
twin=$(losetup -f --show right)
refused "also held by" "$twin"
umount mnt

# Two hosts that see one disk.
load scsi_debug dev_size_mb=32 add_host=2 vpd_use_hostno=0 delay=0
until [[ -b /dev/sda && -b /dev/sdb ]]; do sleep 0.1; done
accepted /dev/sdb
use /dev/sda
refused "with sda, which is mounted" /dev/sdb
refused "with sda, which is mounted" "$(map path "0 32768 linear /dev/sdb 0")"
dmsetup remove path
umount mnt
printf '%s\n' 2048,30000 32768,30000 | sfdisk -q --no-tell-kernel /dev/sda
partx -u /dev/sda
partx -u /dev/sdb
use /dev/sda1
refused "with sda1, which is mounted" /dev/sdb
refused "with sda1, which is mounted" /dev/sdb1
accepted /dev/sdb2
umount mnt
load -a dm-multipath dm-round-robin
accepted "$(map both "0 65536 multipath 0 0 1 1 round-robin 0 2 1 /dev/sda 1 /dev/sdb 1")"

head -c 16M /dev/zero >swap
chmod 600 swap
mkswap -q swap
loop=$(losetup -f --show swap)
accepted "$loop"
swapon swap
refused "in use as swap" "$loop"
swapoff swap

# The guest's own filesystem cannot be unmounted while these hold its files.
losetup -D
dmsetup remove_all
echo clear >/sys/block/md0/md/array_state
exit $failed
