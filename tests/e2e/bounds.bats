#!/usr/bin/env bats
# Samples that must not make a plain Ratio: those that timed out, and a command that works once.
# bats file_tags=unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"
# shellcheck source=tests/e2e/tables.bash
source "$BATS_TEST_DIRNAME/tables.bash"

# time_out CONDITION SECONDS: a filter, by which those samples ran into a --timeout of so long.
time_out() {
	jq -c --argjson limit "$2" 'if .record == "sample" and ('"$1"') then . + {status: "failed",
		error: "the job ran past --timeout \($limit)s", timed_out: true, limit_ns: ($limit * 1e9)} else . end'
}

EXT4_LOADED='.target == 0 and .load == 1'

# bats test_tags=sanitized
@test "a sample that timed out makes Time and Ratio bounds, in every format" {
	results all
	time_out "$EXT4_LOADED and .round > 3" 280 <all >new
	for format in text mail markdown html classic; do
		contains "$(contest report --rows ext4 --format $format new | sed 's/&gt;/>/g')" ">4.00"
	done
	text=$(prose --rows ext4 new)
	contains "$text" "the job takes >4.00 times as long"
	[[ $text =~ " >4.00 >"[0-9] ]] || fail "the interval is no bound: $text"
	contains "$text" "2 timed out"
	contest report --format json new >report.json
	between 159 161 "$(cell io_load time_s ext4)"
	equal "$(for key in runs failed ratio_hi stretch time_max_s; do cell io_load $key ext4; done | xargs)" "3 2 null null null"
	contains "$(cell io_load notes ext4)" "timed out"
	equal "$(cell io_load differs_from ext4)" ""

	# 0.4.0 kept only the error's text, and the limit in the header.
	jq -c 'del(.timed_out, .limit_ns) | if .plan then .plan.timeout_ns = 280e9 else . end' new >old
	contains "$(prose --rows ext4 old)" "the job takes >4.00 times as long"

	time_out '.target == 0 and .load == 0' 100 <all >baseline
	contains "$(prose --rows ext4 baseline)" "<0.80"
	time_out "$EXT4_LOADED" 100 <baseline >both
	contest report --format json both >report.json
	equal "$(cell io_load ratio ext4)" null
}

@test "a finding gives a bound as a bound" {
	results all
	time_out "$EXT4_LOADED and .round > 3" 85 <all >new
	text=$(prose --rows ext4,xfs new)
	contains "$text" "slowed least on xfs: 1.50 times, against >2.05 times on ext4"
	contains "$(prose --details --rows ext4,xfs new)" "fewer than five good samples"
	contains "$(prose --rows ext4,xfs all)" "the job takes 2.00 times as long"
}

@test "compare decides by a bound where it can" {
	results old
	results new
	time_out "$EXT4_LOADED" 200 <new >slow
	exits 3 "" contest compare old slow
	contains "$(tr -s ' \n' ' ' <<<"$OUT")" "Ratio went from 2.00 to >5.00"
	contains "$OUT" ">5.00"
	exits 1 "" contest compare --bisect old slow
	time_out "$EXT4_LOADED" 60 <new >short
	exits 1 "" contest compare old short
	contains "$OUT" "inconclusive (a bound)"
	contains "$OUT" "Verdict: inconclusive"
	exits 0 "" contest compare short old
	contains "$OUT" "Verdict: inconclusive"
}

# nights FOLDER GOOD SECONDS: eight nights, in which ext4's io_load times out after the good ones.
nights() {
	local night
	results one
	mkdir "$1"
	for night in {1..8}; do
		jq -c --arg n "$night" '.run += $n | if .plan then .started = "2026-03-0\($n)T03:00:00Z" else . end' one |
			time_out "$EXT4_LOADED and $night > $2" "$3" >"$1/$night.jsonl"
	done
}

@test "history alarms on a cell that times out, whether or not its bound is a step" {
	for limit in 200 60; do
		nights $limit 5 $limit
		exits 3 "" contest history $limit
		text=$(tr -s ' \n' ' ' <<<"$OUT")
		contains "$text" "Since 2026-03-06, io_load on ext4 has timed out in every run."
		lacks "$text" "got better"
		lacks "$text" "No step"
		exits 3 "" contest history --news $limit/[1-7].jsonl
		exits 0 "" contest history --news $limit
		equal "$OUT" ""
	done
	contains "$(contest history 200 | tr -s ' \n' ' ')" "(2.00 to >5.00)"
	contains "$(contest history 60 | tr -s ' \n' ' ')" "ext4 Ratio 2026-03-01 2026-03-05 5 2.00 2.00 2.00"
}

@test "history alarms on a cell that never worked, and marks its Least and Most as bounds" {
	nights all 0 60
	exits 3 "" contest history all
	contains "$(tr -s ' \n' ' ' <<<"$OUT")" "ext4 Ratio 2026-03-01 2026-03-08 8 >1.50 >1.50 >1.50"
	exits 3 "" contest history --news all/[12].jsonl
	exits 0 "" contest history --news all
	cat all/* | jq -c 'if .timed_out then del(.timed_out, .limit_ns) | .error = "it failed" else . end' >failed
	exits 3 "" contest history failed
	contains "$(tr -s ' \n' ' ' <<<"$OUT")" "has had no good sample in any run"
}

@test "Cap% is weighted by time, as the rate beside it is" {
	results all
	# The load reaches 1.8 of its 2 MB/s over all, though it moves nothing in four short samples.
	jq -c 'if .record == "sample" and .load == 1 then
		.wall_ns = (if .round == 1 then 96e9 else 1e9 end) | .load_wall_ns = .wall_ns |
		.load_parts = [{load: 1, passes: 1, cap: 2000000, cap_used: (if .round == 1 then 180000000 else 0 end)}]
		else . end' all >capped
	[[ $(contest report --details --rows ext4 capped | grep -A1 'Cap%$') == *" 90" ]]
}

@test "--until neither takes a bound for its goal nor waits for it" {
	exits 1 "" measure --until 50% --timeout 0.3 --no-retakes --command 'echo >>count; [ "$(wc -l <count)" != 2 ] || sleep 98761'
	equal "$(samples .round | wc -l)" 5
	contains "$(cell no_load notes)" "goal not reached"
}

# bats test_tags=sanitized
@test "a command whose first sample dwarfs the later ones gets no Ratio" {
	results all '.plan.job.works_at_top = true | .plan.remake = false'
	for load in 0 1; do
		jq -c "if .round == 1 and .target == 0 and .load == $load then .wall_ns *= 50 | .number = 0 else . end" all |
			jq -cs 'sort_by(.number)[]' >once
		contest report --format json once >report.json
		equal "$(cell io_load ratio ext4)" null
		between 1.49 1.51 "$(cell io_load ratio xfs)"
		contains "$(prose once)" "Undo its work with command.reset"
	done
	jq -c 'if .round == 2 and .target == 0 and .load == 1 then .wall_ns *= 50 else . end' all >stall
	lacks "$(prose --details stall)" command.reset
}

@test "git clean -fdx may prepare and reset a command" {
	git init -q project
	cleaned=(-n 1 --no-retakes --dir project --set command.prepare='git clean -fdx'
		--set command.reset='git clean -fdx && git add -A'
		--command '[ ! -e built ] && touch built "$CONTEST_SCRATCH/file"')
	measure "${cleaned[@]}"
	measure "${cleaned[@]}" --warmup 0 io_load --set io_load.size=4M
	equal "$(samples .status | xargs)" "ok ok"
	equal "$(find project -mindepth 1 -maxdepth 1 | sort | xargs)" "project/.git project/built"
}
