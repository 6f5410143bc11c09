#!/usr/bin/env bats
# --vary: its variants as rows, their baselines, and what reports make of numbers.
# bats file_tags=unhurried,sanitized
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

SMALL=(--warmup 0 --no-retakes --set io_load.size=1M)

# column KEY...: these values of each cell, a line for each.
column() {
	jq -r '.cells[] | [.[$ARGS.positional[]]] | join("|")' report.json --args "$@"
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

@test "rates get a table, a curve, and the largest that kept the job within 10%" {
	measure -n 3 "${SMALL[@]}" --command true --vary io_load.rate=20M,5M,10M io_load
	retime '[1, 2, 1.02, 1.08][.load]' '[0, 20, 5, 10][.load]'
	contest report timed.jsonl | tr -s '\n ' ' ' >text
	contains "$(<text)" "the largest io_load.rate that kept the job within 10% is 10M on"
	grep -E 'By io_load.rate 5M 10M 20M Ratio, [a-z0-9]+ 1.02 1.08 2.00 MB/s, [a-z0-9]+ 5.00 10.0 20.0 ' text
	contains "$(<text)" "rate=20M slows the job 2.0 times as much as rate=5M"
	contains "$(contest report --format markdown timed.jsonl)" "By io_load.rate"
	contains "$(contest report --format html timed.jsonl)" "Ratio by io_load.rate"
}

@test "the advice never calls a rate none" {
	measure -n 1 "${SMALL[@]}" --command true --vary io_load.rate=5M,20M,none io_load
	retime '[1, 1.5, 2, 3][.load]'
	text=$(contest report timed.jsonl | tr -s '\n ' ' ')
	contains "$text" "even the lowest io_load.rate slowed the job by more than 10%: 5M on"
	lacks "$text" "the largest"
	retime 1
	contains "$(contest report timed.jsonl | tr -s '\n ' ' ')" "within 10% is the load's full speed on"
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
	lacks "$(contest report --format json out.jsonl; contest report --format mail out.jsonl)" secret
}
