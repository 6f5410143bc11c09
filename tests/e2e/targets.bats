#!/usr/bin/env bats
# Directories and fresh filesystems.
# bats file_tags=unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

# bats test_tags=sanitized
@test "an ordinary user runs the default job under every default load" {
	echo precious >mine
	as_user contest run -n 1 --warmup 0.1 --set compile.scale=0.05 "${SMALL_LOADS[@]}" >table 2>progress
	equal "$(sed -n 's/^\([a-z]*_load\)\( (.*)\)\?:$/\1/p' table | xargs)" "no_load ctar_load xtar_load io_load read_load"
	equal "$(contest report results)" "$(cat table)"
	contains "$(contest report --details results)" "quick look"
	contains "$(cat progress)" "left"
	lacks "$(cat progress)" $'\r'
	equal "$(find . -maxdepth 1 | sort | xargs)" ". ./mine ./progress ./results ./table"
	equal "$(cat mine)" precious
}

# bats test_tags=sanitized
@test "each type is what was asked for, on a direct-I/O image that others cannot see" {
	need_types ext2 ext3 ext4 xfs btrfs
	measure -n 1 --no-retakes --size 320M --fs ext2,ext3,ext4,XFS,btrfs,tmpfs \
		--command "findmnt -no FSTYPE -T . >>$PWD/seen; ! grep -qF \"\${PWD%/*}\" /proc/$$/mountinfo"
	equal "$(sort seen | xargs)" "btrfs ext2 ext3 ext4 tmpfs xfs"
	equal "$(jq -r '.cells[].fs' report.json | xargs)" "ext2 ext3 ext4 xfs btrfs tmpfs"
	equal "$(cell no_load driver ext3)" ext4
	contains "$(cell no_load notes tmpfs)" "not a disk measurement"
	need_disk
	lacks "$(cell no_load notes btrfs)" "not a disk measurement"
}

@test "the compile job and all loads work on ext3, xfs and btrfs" {
	need_types ext3 xfs btrfs
	measure -n 1 --fs ext3,xfs,btrfs --size 500M --warmup 0 --set compile.scale=0.05 "${SMALL_LOADS[@]}"
	equal "$(jq '[.cells[] | select(.runs == 1 and .ratio > 0)] | length' report.json)" 15
	equal "$(jq '[.cells[] | select(.loads > 0 and .lcpu_pct > 0)] | length' report.json)" 12
	# shellcheck disable=SC2046
	between 0 50 $(jq '.cells[].used_pct' report.json)
}

@test "mount options, mkfs options and repeats each make a row" {
	need_types ext2 ext4
	measure -n 1 --size 64M --fs ext4 --fs ext4:noatime,data=journal --fs ext4 --fs ext2 \
		--mkfs 'ext2=-b 1024' --mkfs ext2= \
		--command "echo \$(stat -fc %S .) \$(findmnt -no OPTIONS -T .) >>$PWD/seen"
	equal "$(jq -r '[.cells[].fs] | join("|")' report.json)" \
		"ext4|ext4:noatime,data=journal|ext4#2|ext2(-b 1024)|ext2"
	equal "$(grep -c 'noatime.*data=journal' seen) $(grep -c '^1024 ' seen)" "1 1"
	contains "$(samples .facts.mkfs)" "-b 1024"
}

@test "a type that is not in the table is made with mkfs.TYPE" {
	need_loops
	refused "mkfs.nosuchfs is not installed" --fs nosuchfs
	contains "$ERR" "no nosuchfs driver"
}

@test "a missing driver or package is named before anything runs" {
	grep -qw reiserfs /proc/filesystems || modprobe -qn fs-reiserfs ||
		refused "contest run --guest uml --fs tmpfs,reiser --runs 5" --fs tmpfs,reiser -n 5
	need_types xfs
	touch "$WORK/nothing"
	exits 2 "install the package xfsprogs" unshare -m sh -c \
		'mount --bind "$0" "$(command -v mkfs.xfs)"; exec contest run --fs xfs' "$WORK/nothing"
}

@test "--fs without root says what to do" {
	exits 2 "--fs needs root" as_user contest run --fs tmpfs
}

@test "every round has a new filesystem, unless --no-remake is given" {
	need_types ext4
	measure -n 2 --size 32M --fs ext4 --command 'mkdir once'
	equal "$(cell no_load runs)" 2
	exits 1 "File exists" measure -n 2 --size 32M --fs ext4 --no-remake --command 'mkdir once'
}

@test "io_other loads the target while the job runs elsewhere, against a baseline there" {
	need_types ext4
	mkdir other
	measure -n 1 --no-retakes --fs ext4 --size 128M --other-dir other io_other --set io_other.size=16M \
		--warmup 0 --timeout 60 "${MARK_LOADED[@]}" --command "
		[ . -ef $PWD/other ] && where=other || where=target
		[ ! -e $LOADED ] || { $BATS_TEST_DIRNAME/await-device 32 && where=loaded-\$where; }
		echo \$where >>$PWD/seen"
	equal "$(sort seen | xargs)" "loaded-other other target"
	near "$(cell io_other time_s ext4) / $(cell no_load time_s other-dir)" "$(cell io_other ratio ext4)"
	equal "$(cell io_other unreached)" 0
	need_disk
	contains "$(contest report out.jsonl)" "Note: shared disk"
}

@test "space is checked before the start, and default sizes shrink to fit" {
	refused "not enough space" --set io_load.size=900T io_load
	need_types ext4 xfs
	refused "needs xfs of at least 300M" --fs xfs --size 100M --command true
	refused "not enough space" --fs ext4 --size 100M io_load --set io_load.size=200M
	refused "not enough space in $PWD" --fs ext4 --size 900T
	refused "its size is 10M" --fs tmpfs:size=10M io_load
	refused "of memory" --fs tmpfs --set io_load.size=ram io_load
	contains "$(contest run --dry-run --fs ext4 --size 200M io_load)" "size=64M, sync=range"
}

@test "images are by default large enough for btrfs to run at full speed" {
	need_types ext4 btrfs
	(($(df --output=avail -BG . | tr -dc 0-9) > 24)) || skip "too little disk space"
	equal "$(contest run --dry-run --fs ext4,btrfs --command true no_load | grep -c 'of a 8G image')" 2
	contains "$(contest run --dry-run --fs ext4 --command true no_load)" "of a 1G image"
	contains "$(contest run --dry-run --fs btrfs --set fs.age=1 --command true no_load)" "of a 1G image"
}

@test "size=ram is the size of memory, and needs no syncing" {
	mib=$(awk '/^MemTotal/ { print int(($2 + 1023) / 1024) }' /proc/meminfo)
	[ "$(df -m --output=avail . | tail -n 1)" -gt $((mib + 200)) ] || skip "too little disk space"
	plan=$(contest run --dry-run --set read_load.size=RAM read_load)
	[ $((mib % 1024)) -eq 0 ] || contains "$plan" "size=${mib}M"
	contains "$plan" "sync=none"
}

@test "a failing mkfs or mount is shown, and leaves no results file" {
	need_types ext4
	exits 1 "mkfs.ext4 exited with status" contest run --fs ext4 --size 16M \
		--mkfs 'ext4=-O nonsense' --command true
	contains "$ERR" "| Invalid filesystem option"
	exits 1 "cannot mount ext4 with data=journal" contest run --fs ext4:data=journal --size 16M \
		--mkfs 'ext4=-O ^has_journal' --command true
	equal "$(ls -A)" ""
}

@test "odd characters in a directory's path do no harm" {
	mkdir $'a b:c,"d"\n$e'
	measure -n 1 --dir $'a b:c,"d"\n$e' --set compile.scale=0.02 no_load
	equal "$(cell no_load runs) $(cell no_load path)" "1 $PWD/"$'a b:c,"d"\n$e'
}

@test "clean-up does not enter what a job mounted" {
	need_root
	mkdir mine
	echo precious >mine/file
	exits 1 "cannot remove" unshare -m contest run -n 1 \
		--command 'mkdir "$CONTEST_SCRATCH/m"; mount --bind mine "$CONTEST_SCRATCH/m"'
	equal "$(cat mine/file)" precious
	contest clean
	equal "$(find . -name '.contest-*') $(cat mine/file)" " precious"
}

@test "a command sees none of the loads' files, with or without root" {
	echo precious >mine
	cat >"$WORK/job" <<-'EOF'
		set -e
		tar -cf - . | tar -tf - | grep -v '/$' | xargs >>../tmp/archived
		for try in 1 2 3 4 5 6 7 8; do du -s .; done
		# Its own scratch is still on the same mount.
		touch "$CONTEST_SCRATCH/new" && ln "$CONTEST_SCRATCH/new" new && rm new
	EOF
	for who in as_user env; do
		"$who" unshare -Um true 2>/dev/null || skip "cannot make a user namespace"
		"$who" contest run -q -n 1 --no-retakes --warmup 0.05 --out "../tmp/$who.jsonl" --command "sh $WORK/job" \
			--set command.reset='[ "$(find . -type f)" = ./mine ]' meta_load read_load \
			--set read_load.size=1M --load-command \
			'touch "$CONTEST_SCRATCH/own"; ! find . -type f | grep -Ev "/(mine|new|own)$"' >/dev/null
	done
	equal "$(uniq -c ../tmp/archived | xargs)" "8 ./mine"
}

@test "without a namespace, a command that would see a load's files is refused" {
	unshare -Ur true 2>/dev/null || skip "cannot make a user namespace"
	# A process whose own id has no mapping may make no further namespace.
	set -- unshare -U contest run -q -n 1 --warmup 0 --command true --set read_load.size=1M read_load
	exits 2 "--load-dir read_load=PATH" "$@"
	equal "$(ls -A)" ""
	"$@" --load-dir read_load=../tmp >table
	lacks "$(cat table)" "can see"
	"$@" --load-dir read_load=../tmp --load-command 'sleep 1' >table
	contains "$(cat table)" "Commands can see"
}

@test "a directory that is mounted differently is another row" {
	need_root
	mkdir "$WORK/mnt"
	mount -t tmpfs tmpfs "$WORK/mnt"
	contest run -q -n 1 --dir "$WORK/mnt" --out a.jsonl --command true
	mount -o remount,sync "$WORK/mnt"
	contest run -q -n 1 --dir "$WORK/mnt" --out b.jsonl --command true
	contest report --format json . >report.json
	equal "$(jq -r '.cells[] | "\(.runs) \(.fs | contains("sync"))"' report.json | xargs)" "1 false 1 true"
}

@test "under sudo the results belong to the user" {
	need_root
	SUDO_UID=65534 SUDO_GID=65534 contest run -q -n 1 --command true
	equal "$(stat -c %u results results/* | xargs)" "65534 65534"
	touch "$WORK/linked" "$WORK/named"
	SUDO_UID=65534 SUDO_GID=65534 contest run -q -n 1 --command true --out new/er/x.jsonl \
		--during "mkdir -m 700 d; touch d/trace; ln $WORK/linked .; ln -s $WORK/named ."
	equal "$(find new ! -user 65534) $(stat -c %u "$WORK/named")" "new/er/x.during/sample-1/linked 0"
	[ -e new/er/x.during/sample-1/d/trace ]
	SUDO_UID=65534 SUDO_GID=65534 contest run -q -n 1 --command true --keep --warmup 0 io_load --set io_load.size=1M
	equal "$(find .contest-kept-io_load -printf '%U\n' | sort -u)" 65534
	rm -r .contest-kept-io_load
}

# bats test_tags=unhurried
@test "the folders on the way to an output file are made, and go again if it stays empty" {
	contest run --dry-run --command true --out res/a/x.jsonl
	exits 1 "" contest run -q --command true --set command.prepare=false --out res/a/x.jsonl
	[ ! -e res ]
	contest run -q -n 1 --command true --out res/a/x.jsonl
	refused "Not a directory" --command true --out res/a/x.jsonl/b/y.jsonl
	refused "names a directory" --command true --out res/b/
}
