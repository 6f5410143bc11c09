#!/usr/bin/env bats
# Guests in QEMU. An emulated boot costs 10 s of CPU time, so each run serves several checks.
# bats file_tags=unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

# Where KVM hangs, that costs 5 s at every boot. Once a test has found it so, the others get an error.
with_working_kvm() {
	if [ -e "$BATS_FILE_TMPDIR/no-kvm" ] && [ -e /dev/kvm ] && unshare -m true 2>/dev/null; then
		unshare -m sh -c 'mount --bind /dev/null /dev/kvm && exec "$@"' - "$@"
	else
		"$@"
	fi
}

@test "two guests take turns, and each has its own baseline" {
	need_uml
	need_qemu
	measure -n 2 --no-retakes --guest "uml:$(command -v linux.uml)" --guest "qemu:$KERNEL" --label a --label b \
		--memory 256M --cpus 1 --fs jfs --fs jfs:noatime --size 32M --no-remake --disk hdd --warmup 0 --cache warm \
		--command true cacherun
	acceleration=$(header '.kernels[1].acceleration')
	[ "$acceleration" = kvm ] || touch "$BATS_FILE_TMPDIR/no-kvm"
	equal "$(samples '"\(.round):\(.kernel)"' | uniq | xargs)" "1:0 1:1 2:1 2:0"
	equal "$(samples '[.kernel, .target] + (.facts | [.type, .device, .write_cache]) | join(" ")' | sort -u)" \
		"$(printf '%s write back\n' {0,1}\ {'0 jfs vda','1 jfs vdb'})"
	equal "$(cell no_load row jfs | xargs)" "a uml jfs b qemu/$acceleration jfs"
	equal "$(header '.kernels[1] | .release + " " + .accounting')" "$RELEASE cgroup v2"
	jq -e '.cells | group_by(.row) | length == 4 and
		all(.[1].time_s / .[0].time_s / .[1].ratio | . > 0.9999 and . < 1.0001)' report.json
	[ "$acceleration" = kvm ] || contains "$(contest report out.jsonl | tr -s '\n ' ' ')" "without KVM"
}

@test "a build tree with compressed modules boots, on a device passed through" {
	need_qemu
	own_device 320M --direct-io=on
	tree='a tree,built'
	mkdir -p "$tree/arch/x86/boot" "$tree/include/config"
	cp "$IMAGE_FILE" "$tree/arch/x86/boot/bzImage"
	echo "$RELEASE" >"$tree/include/config/kernel.release"
	(cd "$(find "$KERNEL" -type d -path "*/lib/modules/$RELEASE")/kernel" && find . -name '*.ko*' | grep -E '/(virtio|9p|netfs|fscache|xfs)|crc' |
		cut -c3- | tee "$WORK/modules" | xargs cp --parents -t "$WORK/run/$tree")
	sed 's/\.ko$/.o/' "$WORK/modules" >"$tree/modules.order"
	[ ! -e "$tree/fs/9p/9p.ko" ] || {
		xz -0 --check=crc32 "$tree/fs/9p/9p.ko"
		sed -i 's,9p/9p.o,9p/9p.ko.xz,' "$tree/modules.order"
	}
	before=$(find "$tree" | cksum)
	mkfs.ext2 -q "$DEVICE"
	refused "give --wipe" --guest "qemu:$tree" --fs xfs --device "$DEVICE"
	refused "--device needs --guest qemu" --guest uml --fs xfs --device "$DEVICE" --wipe
	with_working_kvm contest run -q -n 1 --no-retakes --out out.jsonl --guest "qemu:$tree" --cpus 1 --memory 256M \
		--fs xfs --device "$DEVICE" --wipe --command 'printf "from the %s" guest >file' >/dev/null
	grep -qa 'from the guest' "$IMAGE"
	equal "$(samples .facts.device) $(wipefs "$DEVICE")" "vda "
	contest run --dry-run --guest "qemu:$tree" --fs xfs --device "$DEVICE" --command true
	equal "$(find "$tree" | cksum)" "$before"
}

@test "a kernel without the modules for its root fails with its console" {
	need_qemu
	[ ! -d "/lib/modules/$RELEASE" ] || skip "this kernel's modules are installed"
	cp "$IMAGE_FILE" bare
	exits 1 "the kernel needs 9P_FS" with_working_kvm contest run --guest qemu:bare --cpus 1 --memory 256M \
		--size 16M --command true
	equal "$(ls -A)" bare
}

@test "fetch-kernel brings Ubuntu's extra modules" {
	need_programs apt-get dpkg-deb
	package() {
		mkdir -p "$1/DEBIAN" "$1/lib"
		touch "$1/lib/$1"
		printf 'Package: %s\nVersion: 1\nArchitecture: all\nMaintainer: x\nDescription: x\nDepends: %s\n' \
			"$1" "${2-libc6}" >"$1/DEBIAN/control"
		dpkg-deb -Znone -b "$1" >/dev/null
		printf '%s\nFilename: ./%s\nSize: %s\nSHA256: %.64s\n\n' "$(<"$1/DEBIAN/control")" "$1.deb" \
			"$(stat -c %s "$1.deb")" "$(sha256sum "$1.deb")" >>Packages
	}
	package linux-image-generic linux-image-6.8.0-1-generic
	package linux-image-6.8.0-1-generic linux-modules-6.8.0-1-generic
	package linux-modules-6.8.0-1-generic
	package linux-modules-extra-6.8.0-1-generic
	echo "deb [trusted=yes] copy:$PWD ./" >sources.list
	printf 'Dir::Etc "%s";\nDir::State::Status "/dev/null";\n' "$PWD" >config
	mkdir apt.conf.d preferences.d
	APT_CONFIG=$PWD/config "$BATS_TEST_DIRNAME/../../scripts/fetch-kernel" kernel
	equal "$(cd kernel/lib && echo ./*)" \
		"./linux-image-6.8.0-1-generic ./linux-modules-6.8.0-1-generic ./linux-modules-extra-6.8.0-1-generic"
}
