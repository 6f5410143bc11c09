#!/usr/bin/env bats
# --vary: its variants as rows, their baselines, and what reports make of numbers.
# bats file_tags=unhurried,sanitized
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

SMALL=(--warmup 0 --no-retakes --set io_load.size=1M)

# column KEY...: these values of each cell, a line for each.
column() {
	jq -r "$PLAIN_NUMBERS"' | .cells[] | [.[$ARGS.positional[]]] | join("|")' report.json --args "$@"
}

# retime SECONDS [RATE]: gives each sample that Time, its load that many MB/s, and no disturbance.
# Both are jq filters. What a load really does during so short a job is chance.
retime() {
	jq -c "if .record != \"sample\" then . else
		.wall_ns = (($1) * (1e9 + .round * 1e6) | round) |
		.load_written_bytes = ((${2-0}) * .wall_ns / 1e3 | round) | del(.monitors, .load_wall_ns, .device_written_bytes) end" out.jsonl >timed.jsonl
}

@test "each combination is a row, and only the job's variants get baselines of their own" {
	measure -n 2 "${SMALL[@]}" --job command --vary 'command.command=echo a >>log, echo b >>log' \
		--vary io_load.sync=none,range io_load
	equal "$(column load varied)" "no_load|command.command=echo a >>log
no_load|command.command=echo b >>log
io_load|command.command=echo a >>log, io_load.sync=none
io_load|command.command=echo a >>log, io_load.sync=range
io_load|command.command=echo b >>log, io_load.sync=none
io_load|command.command=echo b >>log, io_load.sync=range"
	equal "$(head -n 6 log | sort | xargs)" "a a a b b b"
	equal "$(column load_params | tail -n 1)" "size=1M, sync=range"
	retime '(1 + (.job // 0)) * (1 + .load)'
	contest report --format json timed.jsonl >report.json
	equal "$(column ratio | xargs printf '%.1f ')" "1.0 1.0 2.0 3.0 2.0 3.0 "
	contains "$(contest compare --format csv timed.jsonl timed.jsonl | tail -n 1)" "io_load.sync=range"
}

# said ARGUMENT...: the report on one line.
said() {
	contest report "$@" | tr -s '\n ' ' '
}

@test "rates get a curve, and the one that gives the load the most within 10%" {
	measure -n 3 "${SMALL[@]}" --command true --vary io_load.rate=5M..20M io_load
	retime '[1, 1.02, 1.08, 2][.load]' '[0, 5, 10, 20][.load]'
	contains "$(said timed.jsonl)" "rate=10M meets the goal ratio<1.1, with 1.08"
	contains "$(said timed.jsonl)" "'IOWriteBandwidthMax=/dev/DISK 10485760' LOAD"
	contains "$(contest report --format html timed.jsonl)" "Ratio by io_load.rate"
	equal "$(contest report --format csv --columns meets_goal timed.jsonl | xargs)" "meets_goal yes yes yes no"
}

@test "a goal is recorded, a report can try another, and no winner is said plainly" {
	printf 'goal = ratio < 1.6\nvary = io_load.nice=5,19\nio_load.ionice = be:7\n' >plan.ini
	measure -n 3 "${SMALL[@]}" --plan plan.ini --command true io_load
	retime '[1, 3, 1.5][.load]' '[0, 20, 5][.load]'
	contains "$(said timed.jsonl)" "nice=19 meets the goal ratio<1.6"
	contains "$(said timed.jsonl)" "nice -n 19 ionice -c best-effort -n 7 LOAD"
	contains "$(said --goal 'load_rate>10' timed.jsonl)" "nice=5 meets the goal load_rate>10"
	text=$(said --goal 'ratio<1.2' timed.jsonl)
	contains "$text" "None of the settings tried meets the goal ratio<1.2 under io_load; the nearest is nice=19"
	lacks "$text" "To apply"
	head -n 4 timed.jsonl >short.jsonl
	contains "$(said short.jsonl)" "No setting is shown to meet the goal"
	exits 2 '"cpu_pct" is no figure with an interval' contest report --goal 'cpu_pct<5' timed.jsonl
	refused '"rato" is no figure with an interval' --goal 'rato<2'
	printf 'runs = 2\ngoal = ratio\n' >plan.ini
	refused "plan.ini:2: --goal ratio: write COLUMN<VALUE" --plan plan.ini
	refused "must start above 0" --vary io_load.nice=0..19 io_load
}

@test "runs that each vary another limit share one table and one answer" {
	printf '[a]\nvary = io_load.rate=5M\n[b]\nvary = io_load.nice=19\n' >plan.ini
	measure -n 3 "${SMALL[@]}" --plan plan.ini --command true --goal 'ratio<2' io_load
	retime '1 + .load / 4' .load
	contest report --format json timed.jsonl >report.json
	equal "$(column load varied meets_goal | xargs)" "no_load||yes io_load|io_load.rate=5M|yes io_load|io_load.nice=19|yes"
	equal "$(jq -r '.findings[]' report.json | grep -c 'meets the goal')" 1
}

@test "a goal that is missed in a case that no sentence tells is still counted" {
	printf 'goal = time_s<0\nvary = job.nice=1,2\n' >plan.ini
	measure -n 3 "${SMALL[@]}" --plan plan.ini --command true io_load read_load list_load
	contains "$(jq -r '.findings[2]' report.json)" "0 of 1 have a setting that is shown to meet the goal"
}

@test "the winner's settings are applied in an order that works, with systemd's weight for bfq's" {
	measure -n 3 "${SMALL[@]}" --command true --vary io_load.nice=1,2 --goal 'time_s<100' io_load
	jq -c 'if .record == "header" then .plan.targets[0].settings = "queue.iosched/low_latency=0, queue.scheduler=bfq" |
		.plan.job.params.io_weight = "1000" else .facts.scheduler = "bfq" end' out.jsonl >bfq.jsonl
	contains "$(said bfq.jsonl)" "queue/scheduler' sh -c 'echo 0 > /sys/block/DISK/queue/iosched/low_latency' systemd-run --scope -p IOWeight=10000 JOB"
}

@test "peak memory can decide a verdict, and two figures never share a column" {
	for mb in 4 40; do
		contest run -q -n 3 --no-retakes --out $mb.jsonl --command 'dd if=/dev/zero of=/dev/null count=1 bs=$(cat size)M' \
			--before "echo $mb >size" >/dev/null
	done
	exits 3 "" contest compare --on max_rss_kib 4.jsonl 40.jsonl
	exits 1 "would share a column with x_ms" contest run -n 1 --command 'printf "x_ms=1\nx_ms_lo=2\n" >>$CONTEST_FIGURES'
}

@test "a command's figures get columns, intervals, goals and a history" {
	measure -n 3 --command 'printf "wait_ms=1\nrows_per_s=1\nratio=7\ndelta=-2\n" >$CONTEST_FIGURES'
	equal "$(column ratio job_ratio delta delta_lo)" "1|7|-2|"
	for night in 1 2 3 4 5 6 7 8; do
		jq -c --argjson n $night '.run += "\($n)" | if .record == "header" then .started = "2026-01-0\($n)T03:00:00Z" else
			(1 + .round / 100 + $n / 1000) as $noise | (if $n > 4 then 2 else 1 end) as $step |
			.wall_ns = 1e9 | del(.monitors) | .figures.wait_ms = 0.003 * $step * $noise | .figures.rows_per_s = 50 * $step * $noise end' \
			out.jsonl >"night$night.jsonl"
	done
	contest report --format json --goal 'wait_ms<0.004' night1.jsonl >report.json
	jq -e '.cells[0] | .wait_ms_lo > 0.0029 and .wait_ms_lo < .wait_ms and .wait_ms_hi < 0.0032 and .meets_goal == "yes"' report.json
	exits 3 "" contest history --format json night*.jsonl
	equal "$(jq -r '.steps[] | "\(.figure) \(.change) \(.new_started[:10])"' <<<"$OUT" | xargs)" \
		"wait_ms worse 2026-01-05 rows_per_s better 2026-01-05"
}

@test "the manual lists the columns as contest list does, and those are the CSV's" {
	contest list | sed '1,/^Columns/d' >listed
	sed -n '/^## CSV/,/^## The results/s/^    //p' "$BATS_TEST_DIRNAME/../../doc/results.md" | diff - listed
	measure -n 1 --command true
	equal "$(grep -v '^   ' listed | tr -d ' \n,')" "$(contest report --format csv out.jsonl | head -n 1 | tr -d ,)"
}

@test "a run with variants is resumed, but not with other values" {
	measure -n 2 --job postmark --set postmark.transactions=9 --vary postmark.number=5,7
	head -n 2 out.jsonl >part.jsonl
	exits 2 "postmark (postmark.number=8)" contest run --resume --out part.jsonl -n 2 \
		--job postmark --set postmark.transactions=9 --vary postmark.number=5,8
	contest run -q --resume --out part.jsonl --format json >report.json
	equal "$(column varied runs | xargs)" "postmark.number=5|2 postmark.number=7|2"
}

@test "a wrong --vary is refused with the nearest key, and in a plan with its line" {
	refused "--tag: the value a comes twice" --tag a,b --tag a
	refused "the nearest is rate" --vary io_load.rat=1M,2M io_load
	refused "the nearest in this run is io_load" --vary io_lod.rate=1M,2M io_load
	refused "the value 1M comes twice" --vary io_load.rate=1M,1024K io_load
	refused "these make 289 combinations" --vary "io_load.nice=$(seq -s, 17)" --vary "job.nice=$(seq -s, 17)"
	printf 'runs = 2\nvary = compile.scal=1,2\n' >plan.ini
	refused "plan.ini:2: --vary compile.scal=1,2" --plan plan.ini
	printf 'job = scan\nloads = io_load\nio_load.size = 1M\nio_load.rate = 5\n' >plan.ini
	refused "plan.ini:4: io_load: rate=5 is below" --plan plan.ini
	printf 'job = scan\njob.rate = 3M\n' >plan.ini
	refused "plan.ini:2: scan: workers and rate are for loads" --plan plan.ini
}

@test "varied paths are placeholders in a report" {
	mkdir secret-a secret-b
	touch secret-a/file secret-b/file
	measure -n 1 --warmup 0 --command true --vary "list_load.path=$PWD/secret-a,$PWD/secret-b" list_load
	contains "$(<report.json)" secret-b
	lacks "$(contest report --format json out.jsonl)" secret
	lacks "$(contest report --format mail out.jsonl)" secret
}
