#!/usr/bin/env bats
# contest ab and scripts/bisect, in the tiny tree of kernel_tree.bash.
# bats file_tags=unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"
# shellcheck source=tests/e2e/kernel_tree.bash
source "$BATS_TEST_DIRNAME/kernel_tree.bash"

TOP=$(realpath "$BATS_TEST_DIRNAME/../..")

# The job sleeps as long as its kernel's command line says, which in virtual time costs nothing.
OBEYING=(--size 16M --memory 64M -n 3 --no-monitors --no-remake --command
	'read -r line </proc/cmdline; line=${line#*planted=}; sleep ${line%% *}; echo "slept_ms=${line%% *}000" >$CONTEST_FIGURES')

enter_tree() {
	need_uml
	mkdir "$WORK/bin"
	cp "$WORK/contest" "$WORK/bin"
	ln -s "$TOP/plans" "$WORK"
	export PATH=$WORK/bin:$PATH CONTEST=$WORK/bin/contest
	make_kernel_tree linux
	cd linux || return
}

# plant SECONDS SUBJECT
plant() {
	echo "planted=$1" >cmdline
	commit_all . "$2"
}

@test "ab gives one verdict with compare and report, in a short mail, and leaves the tree alone" {
	enter_tree
	plant 2 "Sleep a little"
	plant 3 "Sleep longer"
	before=$(find . -printf '%p %s %T@\n' | sort)
	exits 3 "The samples are in $XDG_CACHE_HOME/contest/results/ab-" \
		contest ab --format mail "${OBEYING[@]}" no_load
	equal "$(find . -printf '%p %s %T@\n' | sort)" "$before"
	between 12 25 "$(wc -l <<<"$OUT")"
	old=$(git rev-parse --short=12 HEAD~1) new=$(git rev-parse --short=12 HEAD)
	verdict="Verdict: worse, for $new against $old at a threshold of 10%."
	for words in "$verdict" "Old: $old (\"Sleep a little\")" "New: $new (\"Sleep longer\")" \
		"in virtual time" "slept_ms 2000.00 3000.00 +50.0%" "contest ab $old $new --size 16M"; do
		contains "$(tr -s ' \n' ' ' <<<"$OUT")" "$words"
	done
	results=$(echo "$XDG_CACHE_HOME"/contest/results/*)
	contains "$(contest report "$results" | xargs -0 | tr -s ' \n' ' ')" "$verdict"
	mail=$OUT
	exits 3 "" contest compare --format mail "$results"
	equal "$OUT" "$mail"
	exits 0 "" contest compare --threshold 60 "$results"
}

@test "ab picks the revisions, and the filesystem or scheduler that the diff touches" {
	enter_tree
	need_programs mkfs.xfs
	mkdir -p fs/xfs fs/jfs block
	touch fs/xfs/log.c block/bfq-wf2q.c
	commit_all . "Touch xfs and bfq"
	head=$(git rev-parse --short=12 HEAD)
	exits 0 "The diff touches xfs" contest ab --dry-run
	contains "$ERR" "The diff touches bfq"
	contains "$OUT" "mkfs.xfs"
	contains "$OUT" "-g$(git rev-parse --short=12 HEAD~1) "
	exits 0 "" contest ab --dry-run --fs ext4 --set queue.scheduler=none --job commit io_load
	equal "$ERR $(grep -c '^Plan' <<<"$OUT")" " 1"

	exits 0 "" contest ab --dry-run --guest qemu
	contains "$OUT" "256M"
	exits 0 "" contest ab --dry-run --guest UML
	contains "$OUT" "192M"

	echo 'disk = hdd' >"$BATS_TEST_TMPDIR/own.ini"
	exits 0 "" contest ab --dry-run --plan "$BATS_TEST_TMPDIR/own.ini" io_load
	lacks "$OUT" "for at most"
	echo 'max-time = 1h' >>"$BATS_TEST_TMPDIR/own.ini"
	exits 0 "" contest ab --dry-run --plan "$BATS_TEST_TMPDIR/own.ini" io_load
	contains "$OUT" "for at most 1h"

	touch fs/jfs/log.c
	exits 0 "The diff touches xfs" contest ab --dry-run
	lacks "$OUT" -dirty
	git add fs/jfs/log.c
	exits 0 "The diff touches jfs" contest ab --dry-run
	contains "$OUT" "-g$head-dirty "
	exits 0 "The diff touches bfq" contest ab HEAD~1 --dry-run
	contains "$OUT" "mkfs.ext4"
	contains "$ERR" "the diff touches xfs and jfs; give --fs"
	equal "$(ls -A "$XDG_CACHE_HOME")" ""

	exits 2 'no commit "io_lod"' contest ab io_lod
	exits 128 'no commit "io_lod"' contest ab --bisect io_lod
	exits 2 "takes just an engine" contest ab --guest uml:linux
	exits 2 'no format "classic"' contest ab --format classic
	cd ..
	exits 2 "ab runs in a kernel's git tree" contest ab
}

@test "ab says that no changed code ran, and records its threshold with --until too" {
	enter_tree
	plant 1 "Sleep a little"
	mkdir drivers
	echo 'int unbuilt;' >drivers/unbuilt.c
	commit_all . "Change a driver"
	exits 0 "" contest ab --until 50% --out ../until.jsonl "${OBEYING[@]}" no_load
	contains "$(tr -s ' \n' ' ' <<<"$OUT")" "so no changed code ran"
	contains "$(contest compare ../until.jsonl | tr -s ' \n' ' ')" "at a threshold of 10%"
}

@test "git bisect finds a planted slowdown, past a commit that does not build" {
	enter_tree
	plant 2 good
	git tag good
	plant 2 "also good"
	echo 'int broken = missing;' >second.c
	plant 2 broken
	git tag broken
	echo 'int second;' >second.c
	plant 2 mended
	plant 3 slow
	git tag slow
	plant 3 "still slow"
	exits 128 "usage:" "$TOP/scripts/bisect"
	exits 128 "nowhere has no .config" "$TOP/scripts/bisect" O=nowhere
	git bisect start HEAD good
	for _ in first again; do
		exits 128 "could not be measured" "$TOP/scripts/bisect" "${OBEYING[@]::8}" --command false no_load
	done
	exits 0 "" git bisect run "$TOP/scripts/bisect" --on slept_ms "${OBEYING[@]}" no_load
	lacks "$ERR" "did not resolve"
	equal "$(git describe --tags refs/bisect/bad)" slow
	contains "$(git bisect log)" "git bisect skip $(git rev-parse broken)"
}

@test "bisect --save builds with the .config of O=, and warns of a threshold that it cannot resolve" {
	enter_tree
	plant 1 good
	mkdir ../objects
	printf '%s\n' "# Automatically generated file; DO NOT EDIT." CONFIG_UML=y CONFIG_MINE=y >../objects/.config
	exits 0 "" "$TOP/scripts/bisect" --save ../good.jsonl O=../objects "${OBEYING[@]}" no_load
	lacks "$ERR" "did not resolve"
	grep -qx CONFIG_MINE=y "$XDG_CACHE_HOME"/contest/kernel-*/config
	exits 0 "did not resolve" "$TOP/scripts/bisect" --threshold 0.00001 ../good.jsonl --dry-run
	contains "$OUT" "-g$(git rev-parse --short=12 HEAD) "
}
