#!/usr/bin/env bats
# What a report says in words: its findings, waits, caveats and set-up.
# bats file_tags=sanitized,unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"
# shellcheck source=tests/e2e/tables.bash
source "$BATS_TEST_DIRNAME/tables.bash"

PUBLISHED=$BATS_TEST_DIRNAME/../../results/published

findings() {
	contest report --format json "$@" | jq -r '.findings[]'
}

@test "findings tell the trade between job and load, the largest first, in every format" {
	results a '.plan.targets[2].mount_options = ""'
	found=$(findings a)
	between 3 5 "$(wc -l <<<"$found")"
	equal "$(head -n 1 <<<"$found")" "Under io_load, xfs is better than btrfs on both counts: it gives the load 2.2 times the rate (27.2 against 12.2 MB/s), and btrfs slows the job 2.7 times as much (Ratio 4.00 against 1.50); but xfs is slower with no load (60.00 against 50.00 s), which flatters its Ratio."
	contains "$found" "With no load, the job takes 1.5 times as long on xfs as on ext4 (60.00 against 40.00 s)."
	contains "$(findings --rows ext4,xfs a)" "ext4 slows the job 1.3 times as much as xfs (Ratio 2.00 against 1.50), and gives the load 1.12 times the rate (30.6 against 27.2 MB/s)"
	for format in text mail markdown html; do
		text=$(prose --format $format a)
		contains "${text%%Job: *}" "xfs is better than btrfs on both counts"
	done
	equal "$(contest report --format csv --columns load_rate_differs_from,rate,load_rate_unit --rows xfs,ext4 a | sed -n '4s/[0-9]\{3\},/,/p')" "ext4,27.2,MB/s"
	equal "$(contest report --format csv a | head -n 1 | grep -o 'loads_per_s_lo,.*top_wait')" loads_per_s_lo,loads_per_s_hi,load_rate_differs_from,top_wait
}

@test "rows that are alike are told from rows that need more runs" {
	results a
	jq -c 'if .wall_ns then .wall_ns = (1 + .load) * 1e7 * (998 + (.round + .target) % 5) else . end' a >alike
	jq -c 'if .wall_ns then .wall_ns = (1 + .load) * 1e9 * (8 + .target + (.round + .target * .load) % 5) else . end' a >noisy
	contains "$(findings alike)" "Under io_load, Ratio is the same within 1%"
	lacks "$(prose alike)" "not enough runs"
	[[ $(findings noisy) =~ "not enough runs to tell ".*"; about "[0-9]+" more rounds would probably settle it." ]] || fail "$(findings noisy)"
	lacks "$(prose noisy)" "the same within"
	contains "$(findings "$FIXTURES/format-1.jsonl")" "it takes at least three rounds."
}

@test "the job's own figures are findings, with intervals" {
	contains "$(findings "$PUBLISHED/fileops.jsonl")" 'btrfs beats ext4 by a factor of 2.3 (95%: 2.'
	text=$(prose --explain "$PUBLISHED/fileops.jsonl")
	contains "$text" "create a file of 128M 37.4 (1.00) 21.2 (0.57)*"
	contains "$text" "Median milliseconds, 95%CI"
}

@test "waits are named with their function, folded, and compared" {
	results a
	with_waits a 'vfs_write;wait_transaction_locked' >old
	contains "$(prose --format mail old)" "Waits on xfs: 75% waiting for the journal (wait_transaction_locked)"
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
	results a '.experiment = "nightly" | .plan.during = "perf record" | .plan.targets[].before = "tune"'
	jq -c 'if .facts then .facts += {dirty_limit_bytes: 1048576, write_cache: "write through", backing: "zfs",
		scheduler: ["bfq", "none", "none"][.target], default_options: "data=ordered,errors=continue",
		mount_options: "rw,noatime", mkfs: "mkfs.x -n \(.target) /dev/loop0", mkfs_version: "x 1.2"} else . end' a >b
	text=$(prose b)
	shared=${text#*All targets: }
	for part in "in a file on zfs" "1M dirty limit" "mounted rw, noatime, data=ordered;" "before each sample: tune"; do
		contains "${shared%%Target *}" "$part"
		lacks "${shared#*Target }" "$part"
	done
	contains "$text" "Target ext4: on a loop device (scheduler bfq, write through); made by mkfs.x -n 0 (x 1.2) "
	contains "$text" "Section nightly: compile under no_load and io_load, on ext4, xfs and btrfs"
	contains "$text" "Run: b, started 20"
	contains "$text" '--during ran "perf record"'
	lacks "$(prose a)" "dirty limit"
}

@test "caveats come once, quote the kernel, and say when runs are combined or disagree" {
	results a
	results b
	results c '.plan.job.params.scale = "2"'
	jq -c 'if .number == 4 then .kernel_log = "ERROR: (device vdc): txAbort\\x0a" else . end' a >warned
	text=$(contest report warned c)
	contains "$text" $'Note: kernel warning (xfs): the kernel logged trouble during a sample.\n  | ERROR: (device vdc): txAbort\n'
	equal "$(grep -c 'Note: virtual machine' <<<"$text")" 1
	lacks "$text" "runs combined"
	contains "$(prose a b)" "runs combined: a figure combines up to 2 separate runs"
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

@test "a trifle in the job's own figures is no finding, nor is what Time or Ratio has told" {
	lacks "$(findings "$PUBLISHED/fileops.jsonl")" "against 0.0)"
	lacks "$(findings "$PUBLISHED/schedulers.jsonl")" "pass, "
	lacks "$(findings "$PUBLISHED/ageing.jsonl")" "pass, "
	lacks "$(findings "$PUBLISHED/startup.jsonl")" "seconds for one start"
	contains "$(prose "$PUBLISHED/startup.jsonl")" "ext4 19.4 100.0 xfs 19.4 100.0 btrfs 35.9* 100.0"
	contains "$(findings "$PUBLISHED/scan.jsonl")" '"KiB written"'
}

@test "the interval of a share ends at the whole" {
	contains "$(prose --explain "$PUBLISHED/startup.jsonl")" "ext4 25.3-26.2 99.9-100 "
}

@test "a part of the job that goes against its Time is a finding" {
	jq -c 'if .wall_ns then (1e7 * (998 + .round)) as $unit | (.target % 2) as $xfs |
		.phases.cold.wall_ns = [940, 1030][$xfs] * $unit / 1000 |
		.phases.warm.wall_ns = [234, 200][$xfs] * $unit / 1000 |
		.wall_ns = .phases.cold.wall_ns + .phases.warm.wall_ns |
		.phases[].written_bytes = 0 else . end' "$PUBLISHED/scan.jsonl" >a
	found=$(findings --rows ext4:strictatime,xfs:strictatime a)
	contains "$found" "the job takes 1.05 times as long on xfs:strictatime"
	contains "$found" "xfs:strictatime beats ext4:strictatime by a factor of 1.2"
}
