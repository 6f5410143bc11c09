#!/usr/bin/env bats
# A filesystem that fails is checked, kept, and the first thing in the report.
# shellcheck disable=SC2016
load helpers

# The job makes ext4 report an error, as it does when it finds damage.
FAIL='echo boom >/sys/fs/ext4/$(basename "$(findmnt -no SOURCE -T .)")/trigger_fs_error'

# bats test_tags=unhurried
@test "a failure on the host is checked without a write, kept for the user, and leads the report" {
	need_loops
	# A checker that tries to write.
	cat >"$WORK/e2fsck" <<-EOF
		#!/bin/bash
		cksum <"\$3"
		echo damage | dd of="\$3" conv=notrunc
		truncate -s 0 "\$3"
		echo damage >&"\${3##*/}"
		exit 4
	EOF
	chmod +x "$WORK/e2fsck"
	SUDO_UID=65534 SUDO_GID=65534 contest run -q -n 1 --no-retakes --fs ext4 --size 32M \
		--out "$PWD/out.jsonl" --command '[ -e "$LOADED" ] || { touch "$LOADED" && '"$FAIL; }" no_load >report
	equal "$(attempts '"\(.status) \(.kept)"' | xargs)" "failed sample-1 ok null"
	contains "$(attempts .check)" "e2fsck -f -n exited with status 4. That need not mean damage"
	cd out.failures/sample-1
	equal "$(head -1 check.txt)" "$(cksum <image)"
	contains "$(<check.txt)" "Read-only file system"
	contains "$(<console.txt)" "boom"
	contains "$(dumpe2fs -h image)" "with errors"
	equal "$(stat -c %u .. . ./* | sort -u)" 65534
	cd ../..
	equal "$(head -1 report)" "A filesystem failed in 1 sample: ext4 under no_load."
	for format in text mail markdown html; do
		contest report --details --format $format "$PWD/out.jsonl" >shown
		text=$(tr -s '\n\\ ' ' ' <shown)
		contains "${text%%With no load, *}" "A filesystem failed in 1 sample"
		contains "$text" "See out.failures/sample-1."
		contains "$text" "no_load --runs 1"
		lacks "$text" "$WORK"
	done
	contains "$(contest report --details --identities "$PWD/out.jsonl")" "$PWD/out.failures/sample-1."
}

# bats test_tags=unhurried
@test "damage in a guest is found by the checker, also if the guest is lost, and three images are kept" {
	need_uml
	mkdir -p out.failures/{a,b}
	# The job wipes an inode under the mounted filesystem, and then reads it.
	cat >job <<-'EOF'
		touch file && sync
		debugfs -w -R "clri <$(stat -c %i file)>" /dev/vda && sync /dev/vda
		echo 2 >/proc/sys/vm/drop_caches
		stat file
	EOF
	exits 1 "1 sample failed" contest run -q -n 1 --guest uml --memory 64M --disk ssd --parallel 1 \
		--fs ext4:errors=panic --size 32M --out out.jsonl --command "sh $PWD/job" no_load
	equal "$(attempts .kept | xargs)" "sample-1 null null"
	contains "$(attempts .check | head -1)" "e2fsck -f -n exited with status 4"
	contains "$(attempts .check | tail -1)" "The image was not kept: three others are there already."
	contains "$(<out.failures/sample-1/check.txt)" "Entry 'file' in"
	contains "$(<out.failures/sample-1/console.txt)" "Kernel panic"
	between 1 16384 "$(du -k out.failures/sample-1/image | cut -f1)"
	contains "$OUT" "  | EXT4-fs error (device vda): ext4_lookup"
}

# bats test_tags=unhurried
@test "a failure on a device leads the report too, but nothing is checked or kept" {
	own_device 32M
	contest run -q -n 1 --no-retakes --fs ext4 --device "$DEVICE" --out out.jsonl --command "$FAIL" no_load >report
	contains "$(head -1 report)" "A filesystem failed in 1 sample"
	equal "$(attempts '"\(.check) \(.kept)"') $(echo *)" "null null out.jsonl report"
}
