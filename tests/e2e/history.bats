#!/usr/bin/env bats
# contest history.
# bats file_tags=sanitized,unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"
# shellcheck source=tests/e2e/tables.bash
source "$BATS_TEST_DIRNAME/tables.bash"

# nights COUNT FACTOR [HEADER]: a file for each night in nights/. Both are jq, and may use $night.
nights() {
	results one
	mkdir -p nights
	jq -rs --argjson count "$1" 'range(1; $count + 1) as $night | .[] | select((.round // 1) == 1) |
		.run += "-\($night)" |
		if .record == "header" then .started = "2026-03-\($night + 10)T03:00:00Z" | .planned_samples = 6 |
			.kernels[0].label = "6.\($night)" | '"${3:-.}"'
		else .wall_ns = (.wall_ns * ('"$2"') * (1 + ($night * 7 + .target + .load * 3) % 5 / 200) | round) end |
		"\($night) \(tojson)"' one | awk '{ file = "nights/" $1 ".jsonl"; sub(/^[0-9]+ /, ""); print >file }'
}

XFS_SLOWS='if $night >= 8 and .target == 1 and .load == 1 then 1.3 else 1 end'

@test "a step is placed between two runs and kernels, in every format" {
	nights 12 "$XFS_SLOWS" 'if $night >= 8 then .kernels[0].vm.dirty_ratio = 5 else . end'
	exits 3 "" contest history nights
	text=$(tr -s ' \n' ' ' <<<"$OUT")
	contains "$text" "On 2026-03-18, from 6.7 to 6.8, io_load on xfs got worse: Ratio rose by "
	contains "$text" "The machine or the settings changed there too."
	[[ $text == *"Last good: 6.7,"*" 7.jsonl, started 2026-03-17"*"First bad: 6.8,"*" 8.jsonl"* ]] || fail "$text"
	contains "$text" "Also changed: kernel vm dirty_ratio: 20 -> 5 "
	contains "$text" "ext4 Ratio 2026-03-11 2026-03-22 12 2.0"

	exits 3 "" contest history --format csv nights
	equal "$(wc -l <<<"$OUT")" 73
	equal "$(grep -E ',(worse|better),' <<<"$OUT" | cut -d, -f1,2,4,6)" 2026-03-18T03:00:00Z,6.8,xfs,io_load
	exits 3 "" contest history --format json nights
	equal "$(jq -r '.steps[] | "\(.figure) \(.old_label) \(.new_file) \(.change_pct | round | fabs > 20)"' <<<"$OUT" | xargs)" \
		"ratio 6.7 8.jsonl true load_rate 6.7 8.jsonl true"
	exits 3 "" contest history --format html nights
	equal "$(grep -o '<svg class=scatter' <<<"$OUT" | wc -l) $(grep -o '<title>6.8<' <<<"$OUT" | wc -l)" "9 2"
	exits 0 "" contest history --threshold 40% nights
}

@test "a wild night is no step, and a regression that was mended no alarm" {
	nights 12 'if $night == 12 and .load == 1 then 3 else 1 end'
	exits 0 "" contest history nights
	contains "$OUT" "No step was found in 12 runs"
	nights 16 'if $night > 5 and $night < 12 and .load == 0 then 0.7 else 1 end' \
		'.kernels[0].label = (if $night > 5 and $night < 12 then "new" else "old" end)'
	exits 3 "" contest history --format csv nights
	equal "$(awk -F, '$4 == "ext4" && /,(worse|better),/ { print substr($1, 9, 2), $6, $(NF - 2) }' <<<"$OUT" | xargs)" \
		"16 no_load better 22 no_load worse 16 io_load worse 22 io_load better"
	nights 16 'if $night > 5 and $night < 12 and .load == 1 then 1.5 else 1 end'
	exits 0 "" contest history nights
	contains "$OUT" "On 2026-03-22, from 6.11 to 6.12,"
}

@test "a cell that is no longer run raises no alarm" {
	nights 14 "$XFS_SLOWS"
	for night in 14 13; do
		exits 3 "" contest history nights
		jq -c 'select(.target != 1)' nights/$night.jsonl >rest
		mv rest nights/$night.jsonl
	done
	exits 0 "" contest history nights
	contains "$OUT" "io_load on xfs got worse"
}

@test "--news tells of a step once" {
	nights 12 "$XFS_SLOWS"
	told=
	for last in 7 8 9 10 11 12; do
		mapfile -t files < <(seq -f nights/%g.jsonl "$last")
		status=0
		said=$(contest history --news "${files[@]}") || status=$?
		[ -z "$said" ] && [ $status -eq 0 ] || told+="$status ${said:0:13};"
	done
	equal "$told" "3 On 2026-03-18;"
}

@test "two machines in one folder are two series, and a new machine goes on with the old one's" {
	nights 12 '1 + $night % 2' '.machine.host = "box\($night % 2)" | .kernels[0].label = "same"'
	exits 0 "" contest history --format json nights
	equal "$(jq '[.cells[].series] | max' <<<"$OUT")" 12
	lacks "$OUT" box0
	nights 12 'if $night > 6 then 2 else 1 end' '.machine.host = "box\($night > 6)"'
	exits 3 "" contest history nights
	contains "$OUT" "Also changed: machine host: HOST"
}

@test "a damaged file is named and passed over, and a copy counts once" {
	nights 5 1
	sed -i '3s/wall_ns":/&x/' nights/2.jsonl
	cp nights/3.jsonl nights/copy.jsonl
	: >nights/empty.jsonl
	exits 0 "nights/2.jsonl:3: damaged record" contest history nights
	contains "$ERR" "nights/empty.jsonl"
	contains "$OUT" "No step was found in 4 runs"
	touch -d '2 days ago' nights/*
	equal "$(contest history --news nights 2>&1)" ""
	exits 2 "no results file" contest history nights/2.jsonl
	exits 2 "cannot read nowhere" contest history nowhere
}
