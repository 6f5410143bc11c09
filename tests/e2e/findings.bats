#!/usr/bin/env bats
# What a report says in words: its findings, waits, caveats and set-up.
# bats file_tags=sanitized,unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"
# shellcheck source=tests/e2e/tables.bash
source "$BATS_TEST_DIRNAME/tables.bash"

findings() {
	contest report --format json "$@" | jq -r '.findings[]'
}

@test "the findings say where the job finishes first, and what the load gets, in every format" {
	results a '.plan.targets[2].mount_options = ""'
	equal "$(findings a)" "Under io_load the job finishes first on ext4: 80.00 s, against 200.00 s on btrfs.
The load gains too: it gets 30.6 MB/s on ext4 and 12.2 on btrfs.
At worst, the job takes 4.00 times as long as with no load: under io_load on btrfs."
	for format in text mail markdown html; do
		text=$(prose --format $format a)
		contains "${text%%Job: *}" "the job finishes first on ext4"
	done
	jq -c 'if .load == 1 and .target == 0 then (.load_read_bytes, .device_read_bytes) |= (. / 10 | floor) else . end' a >starved
	contains "$(findings starved)" "The load pays for it: it gets 3.06 MB/s on ext4 and 12.2 on btrfs."
	contains "$(findings "$FIXTURES/0.5.0-schedulers.jsonl")" "Under every load the job finishes first with scheduler=bfq"
	contains "$(findings "$FIXTURES/0.5.0-four-filesystems.jsonl")" "sooner on jfs and xfs (41.83 and 44.05 s) than on ext3 (62.51 s)."
	equal "$(contest report --format csv --columns load_rate_differs_from,rate,load_rate_unit --rows xfs,ext4 a | sed -n '4s/[0-9]\{3\},/,/p')" "ext4,27.2,MB/s"
}

@test "a failure of the kernel comes first, and there are still three sentences" {
	lead=$(contest report "$FIXTURES/0.5.0-four-filesystems.jsonl" | sed '/^$/q' | tr '\n' ' ')
	contains "${lead%%. *}" "A filesystem failed in 1 sample: jfs under xtar_load"
	equal "$(grep -o '\. ' <<<"$lead" | wc -l)" 3
}

@test "no finding rests on disturbed samples, on memory, or on a job's minor figures" {
	lacks "$(findings "$FIXTURES/0.2.0-postmark.jsonl")" btrfs
	equal "$(findings "$FIXTURES/format-1-phases.jsonl")" "These samples support no finding; the notes say why."
	equal "$(findings "$FIXTURES/0.4.0-fileops.jsonl")" \
		"With no load the job finishes sooner on xfs and ext4 (6.95 and 7.32 s) than on btrfs (12.29 s)."
}

@test "rows that are alike are told from rows that need more runs" {
	results a
	jq -c 'if .wall_ns then .wall_ns = (1 + .load) * 1e7 * (998 + (.round + .target) % 5) else . end' a >alike
	jq -c 'if .wall_ns then .wall_ns = (1 + .load) * 1e9 * (8 + .target + (.round + .target * .load) % 5) else . end' a >noisy
	contains "$(findings alike)" "Under load, all rows are the same, within 1%."
	contains "$(findings noisy)" "Under load, these rounds cannot tell the rows apart."
	text=$(prose "$FIXTURES/format-1.jsonl")
	contains "$text" "Note: too few runs"
	lacks "$text" "share a letter"
}

@test "a sentence sets no rows against each other that share a letter, or differ in two things" {
	results a
	jq -c 'if .load == 1 then .wall_ns *= [1, 4 / 3, 1 / 2][.target] else . end' a >like-ratios
	contains "$(findings like-ratios)" "Under load, all rows are the same"
	lacks "$(findings like-ratios)" "Under io_load the job finishes"
	contains "$(findings "$FIXTURES/0.4.0-ageing.jsonl")" "on xfs age=0 (5.36 s) than on btrfs age=0"
	contains "$(prose "$FIXTURES/0.4.0-ageing.jsonl")" "age: passes of churn before the samples"
}

@test "a noisy row with the best mean does not hide the gap in Time between the others" {
	results a
	# Under load, xfs takes 90 s and btrfs 200 s, but btrfs has the lower Ratio.
	jq -c 'if .load == 1 and .target == 0 then .wall_ns = [5, 10, 40, 100, 200][.round - 1] * 1000000000
		elif .load == 0 and .target == 2 then .wall_ns *= 3.5 else . end' a >noisy
	contains "$(findings noisy)" "Under io_load the job finishes sooner on xfs (90.00 s) than on btrfs"
}

@test "a row whose job finishes no sooner is not praised for its slower baseline" {
	results a
	jq -c 'if .wall_ns then .wall_ns = 1e7 * (998 + (.round + .target) % 5) * (if .load == 1 then 8 else 1 + .target end) else . end' a >slow-baseline
	contains "$(findings slow-baseline)" "With no load the job finishes first on ext4"
	lacks "$(findings slow-baseline)" "is slowed"
}

@test "a Ratio below 1, or one without an interval, is not told as a slowdown" {
	results a
	jq -c 'if .load == 1 then .wall_ns /= 10 else . end' a >faster
	contains "$(findings faster)" "Under io_load the job is faster than with no load: it takes 0.40 times as long on btrfs"
	jq -c 'select((.round // 1) == 1)' a >once
	contains "$(findings once)" ", may be noise."
	lacks "$(findings faster) $(findings once)" "At worst"
}

@test "the short form has the matrix and a job's main table, and --details has the rest" {
	text=$(prose "$FIXTURES/0.5.0-four-filesystems.jsonl")
	contains "$text" "Ratio ext3 reiserfs jfs xfs ctar_load 1.26 1.39 1.29 1.24 xtar_load "
	contains "$text" "no_load: Filesystem [runs] Time CPU% TimeCI ext3 5 24.03 95.6 22.9-25.2 a "
	contains "$text" "39.8 b reiserfs 5 52.85 55.3 7.89 14.4 2.27 1.83-2.80 39.2 ab jfs "
	contains "$text" "on a model of an IDE disk of 2002"
	contains "$text" "23 to 24 s with no load"
	details=$(prose --details "$FIXTURES/0.5.0-four-filesystems.jsonl")
	for part in other-disk "quick look" "Waits on" "Note: modelled disk" "made by mkfs.xfs" "Failure: jfs"; do
		lacks "$text" "$part"
		contains "$details" "$part"
	done
	text=$(prose "$FIXTURES/0.4.0-fileops.jsonl")
	contains "$text" "create a file of 128M 37.4 21.2*"
	contains "$text" "tmpfs lies in memory: not a disk measurement."
	lacks "$text" "untimed sync"
	contains "$(prose --details "$FIXTURES/0.4.0-fileops.jsonl")" "Median milliseconds, 95%CI"
}

@test "waits are named with their function, folded, and compared" {
	results a
	with_waits a 'vfs_write;wait_transaction_locked' >old
	contains "$(prose --format mail --details old)" "Waits on xfs: 75% waiting for the journal (wait_transaction_locked)"
	contains "$(prose --explain old)" "Waits on xfs: 75% waiting for the journal"
	lacks "$(prose old)" "Waits"
	contains "$(prose --explain a)" "where the job waited is unknown"
	sed 's/"source":"stack"/"source":"wchan"/' old >unprivileged
	contains "$(prose --explain unprivileged)" "Note: waits: "
	lacks "$(prose --explain old)" "Note: waits: "
	equal "$(contest report --format csv --columns top_wait old a | sort -u | xargs)" "journal top_wait"
	equal "$(contest report --format folded --rows ext4 --rename 'ext4=a;b' --show-loads io_load old | xargs)" \
		"compile;io_load;a,b;journal;vfs_write;wait_transaction_locked 60000000 compile;io_load;a,b;running 20000000"

	results b
	jq -c 'if .load == 1 and .target == 0 then .wall_ns *= 2 else . end' b >slower
	with_waits slower 'vfs_write;wait_transaction_locked' >new
	for format in text mail markdown html; do
		exits 3 "" contest compare --format $format old new
		text=$(tr -s ' \n' ' ' <<<"$OUT")
		contains "$text" "Ratio rose by 100%"
		contains "$text" "waiting for the journal (wait_transaction_locked) grew most, from 60.00 to 120.00 s."
		contains "$text" "; new, started 20"
	done
}

@test "the set-up gives each row's stack, and says once what all share" {
	results a '.plan.during = "perf record" | .plan.targets[].before = "tune"'
	jq -c 'if .facts then .facts += {dirty_limit_bytes: 1048576, write_cache: "write through", backing: "zfs",
		scheduler: ["bfq", "none", "none"][.target], default_options: "data=ordered,errors=continue",
		mount_options: "rw,noatime", mkfs: "mkfs.x -n \(.target) /dev/loop0", mkfs_version: "x 1.2"} else . end' a >b
	text=$(prose --details b)
	shared=${text#*All targets: }
	for part in "in a file on zfs" "1M dirty limit" "mounted rw, noatime, data=ordered, errors=continue;" "before each sample: tune"; do
		contains "${shared%%Target *}" "$part"
		lacks "${shared#*Target }" "$part"
	done
	contains "$text" "Target ext4: on a loop device (scheduler bfq, write through); made by mkfs.x -n 0 (x 1.2) "
	contains "$text" "Run: b, started 20"
	contains "$text" '--during ran "perf record"'
	lacks "$(prose --details a)" "dirty limit"
}

@test "caveats come once, quote the kernel, and say when runs are combined or disagree" {
	results a
	results b
	results c '.plan.job.params.scale = "2"'
	jq -c 'if .number == 4 then .kernel_log = "ERROR: (device vdc): txAbort\\x0a" else . end' a >warned
	text=$(contest report --details warned c)
	contains "$text" $'Note: kernel warning (xfs): the kernel logged trouble during a sample.\n  | ERROR: (device vdc): txAbort\n'
	equal "$(grep -c 'Note: virtual machine' <<<"$text")" 1
	lacks "$text" "runs combined"
	contains "$(prose a b)" "These are 2 separate runs"
	contains "$(prose --details a b)" "runs combined: a figure combines up to 2 separate runs"
	lacks "$(prose a b)" "runs disagree"
	jq -c 'if .load == 1 then .wall_ns *= 2 else . end' b >slower
	text=$(prose a slower)
	contains "${text%%Job: *}" "Note: runs disagree"
}

@test "a load that never ends a pass shows its bytes a second" {
	results a '.plan.loads[1].opaque = true'
	jq -c 'if .load == 1 then .load_passes = null else . end' a >endless
	contains "$(prose --rows ext4 --show-loads io_load --columns loads,rate,rate_ci endless)" "Loads MB/s RateCI ext4 n/a 30.6 30-31 "
}

@test "a load that moves no data shows its operations a second, and one short of its cap is named" {
	results a
	jq -c 'if .load == 1 then .load_read_bytes = 0 | .load_passes = 8 |
		.load_parts = [{load: 1, operations: 8000, cap: 100, cap_unit: "operations", cap_used: 8000}] else . end' a >counted
	text=$(prose --show-loads io_load --columns rate counted)
	contains "$text" "Filesystem Ops/s ext4 100 xfs 88.9 "
	contains "$text" "Note: below its cap (xfs, btrfs"
}

@test "the interval of a share ends at the whole" {
	contains "$(prose --explain "$FIXTURES/0.4.0-startup.jsonl")" "ext4 25.3-26.2 99.9-100 "
}
