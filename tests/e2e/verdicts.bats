#!/usr/bin/env bats
# Differences within a report, and contest compare.
# bats file_tags=unhurried
# shellcheck source=tests/e2e/helpers.bash
source "$BATS_TEST_DIRNAME/helpers.bash"

# logged DIRECTORY LABEL LOAD PROGRESS SECONDS...
logged() {
	local seconds
	mkdir -p "$1"
	for seconds in "${@:5}"; do
		echo "$2 90 5 $seconds 0 0 $3 1 1 $seconds 0 0 $4" >>"$1/$3.log"
	done
}

# side DIRECTORY PROGRESS SECONDS...: five rounds of a steady baseline, and these under io_load.
side() {
	logged "$1" "$1" no_load 0 1000 1002 998 1001 999
	logged "$1" "$1" io_load "${@:2}"
}

# verdicts STATUS OPTION...: those of io_load: the cell's, Time's, Ratio's and the rate's.
verdicts() {
	exits "$1" "" contest compare --format json "${@:2}"
	jq -r '.cells[1] | .verdict, .time_verdict, .ratio_verdict, .rate_verdict' <<<"$OUT" | xargs
}

# bats test_tags=sanitized
@test "a table says which rows differ, and one wild run does not read as calm" {
	for row in "a 200 203 198 201" "b 202 199 201 200" "c 300 302 297 299" "d 101 103 504 97"; do
		logged . "${row%% *}" no_load 0 100 101 99 100
		# shellcheck disable=SC2086
		logged . ${row%% *} io_load 100 ${row#* }
	done
	logged . e io_load 100 150 151
	text=$(contest report --details . | tr -s ' \n' ' ')
	contains "$text" "slowed less on a and b (2.00 and 2.00 times) than on c (3.00 times)"
	contains "$text" "100.3 ab 1 outlier"
	contains "$text" "too few runs (e)"
	contest report --format json . >report.json
	equal "$(cell io_load differs_from | paste -sd,)" "c,c,a; b,,"
	equal "$(cell io_load ratio_lo | tail -n 1) $(cell io_load outliers | xargs)" "null 0 0 0 1 null"
	# Equal whole seconds are not exactly equal.
	logged steady a no_load 0 10 10 10
	logged steady a io_load 0 20 20 20
	between 2.1 3 "$(contest report --format json steady | jq '.cells[1].ratio_hi')"
}

# bats test_tags=sanitized
@test "compare gives each verdict, with its exit status" {
	side old 1000 2000 2010 1990 2005 1995
	side same 1000 2010 2000 2015 1995 2020
	side worse 1100 2200 2210 2190 2205 2195
	side better 900 1800 1810 1790 1805 1795
	side starving 450 1800 1810 1790 1805 1795
	side stopped 0 1800 1810 1790 1805 1795
	side noisy 1000 1700 2600 2000 2300 1900
	side short 1100 2200 2210
	equal "$(verdicts 0 old same)" "same same same same"
	equal "$(verdicts 3 old worse)" "worse worse worse same"
	equal "$(verdicts 0 old worse --threshold 15)" "same same same same"
	equal "$(verdicts 0 old better)" "better better better same"
	equal "$(verdicts 3 old starving)" "starved better better worse"
	equal "$(verdicts 3 old stopped)" "starved better better worse"
	equal "$(verdicts 0 old noisy)" "inconclusive inconclusive inconclusive inconclusive"
	equal "$(verdicts 0 old short)" "inconclusive inconclusive inconclusive inconclusive"

	logged slow slow no_load 0 1400 1402 1398 1401 1399
	logged slow slow io_load 1000 2800 2810 2790 2805 2795
	equal "$(verdicts 0 old slow)" "inconclusive inconclusive same inconclusive"

	logged partial partial no_load 0 1000 1002 998 1001 999
	exits 1 "only the old has io_load" contest compare old partial
	contains "$OUT" "Verdict: inconclusive"
	exits 1 "not compared: io_load" contest compare --format csv old partial
	logged baseless baseless io_load 1000 2000 2010 1990 2005 1995
	contains "$(contest compare old baseless | tr -s ' ')" "Ratio 2.00 n/a n/a n/a n/a inconclusive"
	side failing 1000 2000 2010 1990 0 0
	equal "$(verdicts 1 old failing | cut -d' ' -f1,2)" "inconclusive same"
	logged quicker quicker no_load 0 800 802 798 801 799
	logged quicker quicker io_load 950 1900 1910 1890 1905 1895
	exits 3 "" contest compare old quicker
	contains "$OUT" "Worse under io_load: Ratio rose by 19%"

	exits 3 "" contest compare old starving
	for words in "Time 2000.00 1800.00 -10.0% -10.5% -9.4% better" "bought by starving the load" \
		"+ is a longer Time" "kernel label: old -> starving"; do
		contains "$(tr -s ' \n' ' ' <<<"$OUT")" "$words"
	done
	contains "$(contest compare --format csv old same | head -n 1)" "verdict,old_runs,new_runs,time_old,"

	for case in "0 same" "0 better" "1 worse" "1 starving" "125 noisy" "128 partial" "125 failing" "125 unbuilt" "128 same --threshold=x" \
		"128 --frobnicate"; do
		# shellcheck disable=SC2086
		exits ${case%% *} "" contest compare old ${case#* } --bisect
	done
	exits 128 "" contest compare --bisect missing same
	exits 128 "cannot write" sh -c 'contest compare --bisect old same >/dev/full'

	cat worse/io_load.log >>old/io_load.log
	cat worse/no_load.log >>old/no_load.log
	exits 2 "pick one with --old" contest compare old same
	exits 3 "" contest compare --old old --new worse old
}

# bats test_tags=sanitized
@test "compare matches cells on all but kernel, label and machine" {
	fixture=$BATS_TEST_DIRNAME/../fixtures/format-1.jsonl
	sed '1s/"host":"vm"/"host":"other"/; 1s/"dirty_ratio":20/"dirty_ratio":5/; 1s/"size":"8M"/"size":"9M"/
		1s,"/var/tmp","/elsewhere",g' "$fixture" >new
	exits 1 "" contest compare --format json "$fixture" new
	equal "$(jq -c '[(.cells, .only_old, .only_new | length), .environment_differences[:2]]' <<<"$OUT")" \
		'[7,2,2,["machine host: HOST1 -> HOST2","kernel vm dirty_ratio: 20 -> 5"]]'
	exits 125 "" contest compare --bisect "$fixture" new
	sed '1s/"scale":"0.05"/"scale":"1"/' "$fixture" >new
	exits 2 "compile scale: 0.05 -> 1" contest compare "$fixture" new
	# As when free space shrinks every load: only no_load is left to compare.
	sed '1s/"size":"[0-9]*M"/"size":"4M"/g; 1s/sleep 0.1;/sleep 0.2;/g' "$fixture" >new
	exits 1 "read_load size: 8M -> 4M" contest compare "$fixture" new
	contains "$OUT" "format-1.jsonl, started 2026-12-25"
	exits 128 "no loaded cell" contest compare --bisect "$fixture" new
}

# bats test_tags=sanitized
@test "a mail that is read back joins only the job and load that it names" {
	fixture=$BATS_TEST_DIRNAME/../fixtures/format-1.jsonl
	sed 's/"run":"d/"run":"e/; 1s/"scale":"0.05"/"scale":"1"/' "$fixture" >larger.jsonl
	sed 's/"run":"d/"run":"f/; 1s/"size":"8M"/"size":"9M"/' "$fixture" >other-load.jsonl
	contest report --details --format=mail other-load.jsonl >mail
	# For each block: the job's scale, its title, and its number of posted rows.
	blocks=$(contest report --details larger.jsonl "$fixture" mail | awk '
		/^Job:/ { job = $3 }
		/^(no|read)_load.*:$/ { block = job " " $1 $2; posted[block] += 0 }
		/^(io_other|command_load)/ { block = "" }
		/ posted$/ && block { posted[block]++ }
		END { for (block in posted) print block, posted[block] }' | LC_ALL=C sort | paste -sd'|')
	equal "$blocks" "(scale=0.05); no_load: 3|(scale=0.05); read_load(size=8M, 0|(scale=0.05); read_load(size=9M, 2|(scale=1); no_load: 0|(scale=1); read_load(size=8M, 0"
}

# bats test_tags=sanitized
@test "--on chooses the deciding figures, and a command's own are tested as Time is" {
	for side in old:1000:1000:700 new:2000:2000:900; do
		IFS=: read -r name ms rate count <<<"$side"
		# The baseline of each run shows its drift, so only the loaded cell changes.
		contest run -q -n 3 --no-retakes --no-monitors --warmup 0 --label "$name" --out "$name" \
			--before "if [ \$CONTEST_LOAD = no_load ]; then set 500 500 500; else set $ms $rate $count; fi
				printf 'wait_ms=%s\nrows_per_s=%s\nrows=%s\n' \$@ >$PWD/figures" \
			--command "cat $PWD/figures >\$CONTEST_FIGURES" --load-command 'sleep 9' >/dev/null
	done
	figures() {
		exits "$1" "" contest compare --format json "${@:2}" old new
		jq -r '.verdict, (.cells[1] | .wait_ms_verdict, .rows_per_s_verdict, .rows_verdict)' <<<"$OUT" | xargs
	}
	equal "$(figures 3 --on wait_ms)" "worse worse better inconclusive"
	equal "$(figures 0 --on ROWS_per_s)" "better worse better inconclusive"
	equal "$(figures 0 --on rows)" "inconclusive worse better inconclusive"
	equal "$(figures 3)" "worse worse better inconclusive"
	exits 2 'no figure "wiat_ms"; there are' contest compare --on wiat_ms old new
	exits 2 "only one kernel" contest compare old
}

@test "compare names a job once, though its length has changed" {
	jq -c '.run += "-2" | if .wall_ns then .wall_ns *= 3 else . end' "$BATS_TEST_DIRNAME/../fixtures/format-1.jsonl" >slower.jsonl
	exits 1 "" contest compare "$BATS_TEST_DIRNAME/../fixtures/format-1.jsonl" slower.jsonl
	equal "$(tr -s ' \n' ' ' <<<"$OUT" | grep -o ' s with no load' | wc -l)" 1
}
