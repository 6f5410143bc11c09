#!/usr/bin/env bats
# --format mail.
# bats file_tags=sanitized,unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"
# shellcheck source=tests/e2e/tables.bash
source "$BATS_TEST_DIRNAME/tables.bash"
PUBLISHED=$BATS_TEST_DIRNAME/../../results/published

is_plain() {
	equal "$(LC_ALL=C grep -cvE '^[ -~]{0,72}$' "$1")" 0
}

@test "a mail leads with its finding, and git send-email takes it" {
	long=ext4:noatime,data=journal,commit=600
	for row in "xfs 300 302 297" "$long 200 203 198" "$long$long$long 201 199 200"; do
		for seconds in ${row#* }; do
			echo "${row%% *} 90 5 100 0 0 no_load 0 0 100 0 0 0" >>no_load.log
			echo "${row%% *} 90 5 $seconds 0 0 io_load 1 1 $seconds 0 0 100" >>io_load.log
		done
	done
	contest report --format=mail . >mail
	is_plain mail
	equal "$(head -n 1 mail)" "Subject: [BENCHMARK] contest: kernel on 3 configurations"
	contains "$(sed -n 3p mail)" "Under io_load the job is slowed less on"
	exits 0 "" contest report --format json mail
	equal "$ERR" ""
	equal "$(jq -c "$PLAIN_NUMBERS"' | .cells | [length, .[3].label, .[3].ratio, .[3].ratio_lo < 2]' <<<"$OUT")" "[6,\"$long\",2,true]"

	[ -x "$(git --exec-path)/git-send-email" ] || skip "needs git-email"
	contains "$(git send-email --dry-run --confirm=never --from a@example.org --to b@example.org mail)" "Dry-OK"
}

@test "whatever the label, command or table, a mail is plain, and its command repeats the run" {
	label=$'caf\xc3\xa9\n\nTo: x =?a?= '"$(printf "it's%.0s" {1..30})"$'\n-\t100%s \\n $x "`!\n'
	mkdir a b c d e
	set -- run -q -n 1 --label "$label" --job fileops --set fileops.scale=0.001
	contest "$@" --dir a --dir b --dir c --dir d --dir e --out out.jsonl --format=mail >mail
	is_plain mail
	equal "$(sed -n 2p mail)" ""
	equal "$(grep -E '^  25 split' mail | sed 's/.* files//' | wc -w)" 5
	need_programs dash
	for shell in bash dash; do
		equal "$($shell -c "contest() { printf '<%s>' \"\$@\"; }; $(sed '1,/^To repeat it:/d' mail)")" \
			"$(printf '<%s>' "$@" --dir DIR1 --dir DIR2 --dir DIR3 --dir DIR4 --dir DIR5)"
	done
}

@test "each job's finding is named, claims no more than is known, and no_load has an interval" {
	results a
	results b '.plan.job.params.scale = "2"'
	jq -c 'if .load == 1 then .wall_ns = [20, 30, 50, 90, 100][.round - 1] * 1000000000 else . end |
		select((.target // 0) == 0)' b >noisy
	contest report --format=mail a noisy >mail
	text=$(tr -s ' \n' ' ' <mail)
	contains "$text" "Under io_load the job compile (scale=0.05) finishes first on ext4"
	contains "$(prose --format mail noisy)" "under io_load on ext4, may be noise."
	contains "$text" "ext4 5 40.00 1.3 39.9-40.1 a"
	exits 0 "" contest report --format json mail
	equal "$ERR $(jq -c "$PLAIN_NUMBERS"' | .cells[0] | [.time_s, .ratio_lo]' <<<"$OUT")" " [40,null]"
	jq -c 'select(.load != 0)' a >baseless
	contains "$(prose --format mail baseless)" "there is no good no_load sample, so no Ratio."
}

@test "wide tables are cut between columns, and no label becomes a recipient" {
	results a '.kernels[0].label = "Cc: c@example.org"'
	results b ".kernels[0].label = \"Acked-by: d@example.org $(printf 'x%.0s' {1..60})\""
	contest report --format=mail --explain --reference ext4 a b >mail
	is_plain mail
	equal "$(grep -cE '^Kernel .* Rel +RelCI$' mail)" 2
	equal "$(grep -cE '^ +[0-9.]+ +[0-9.]+' mail)" 0
	contains "$(tr -d '\\\n ' <mail)" "=Acked-by:d@example.org$(printf 'x%.0s' {1..60})"

	[ -x "$(git --exec-path)/git-send-email" ] || skip "needs git-email"
	equal "$(git send-email --dry-run --confirm=never --from a@example.org --to b@example.org mail |
		grep -c '[cd]@example.org')" 0
}

@test "every study's mail is short, none of its tables breaks, and it reads back" {
	for study in "$PUBLISHED"/*.jsonl "$FIXTURES"/0.[45].0-*.jsonl; do
		contest report --format mail "$study" >short
		contest report --format mail --details "$study" >long
		between 10 110 "$(wc -l <short)"
		# A command that names no shipped plan takes several lines.
		[[ $study != *four-filesystems* ]] || between 50 80 "$(grep -vc '\\$' short)"
		# Two remedies in one row's name leave no room for the commit job's columns.
		if [[ $study == */published/protection.jsonl ]]; then
			contains "$(cat short)" "~3 = io_cost_lat_usec=15000 io_weight=1"
		else
			lacks "$(cat short)" "~1"
		fi
		for mail in short long; do
			is_plain $mail
			equal "$(sed '/^~/,/^$/d' $mail | grep -cE '^ *(n/a|[0-9]+\.?[0-9]*)[*~]*$')" 0
			exits 0 "" contest report --format csv $mail
			equal "$study $mail $ERR" "$study $mail "
		done
	done
}

@test "a reply to a study's own mail has no new row, and none twice" {
	for name in four-filesystems protection startup known/priorities; do
		for details in "" --details; do
			contest report --format mail $details "$PUBLISHED/$name.jsonl" >posted
			text=$(prose --format mail --reply-to posted "$PUBLISHED/$name.jsonl")
			[ $name = protection ] || contains "$text" "No measured row is new to this thread."
			lacks "$text" "(new)"
		done
	done
	exits 0 "" contest report --format json "$PUBLISHED/protection.txt"
	equal "$(jq '[.cells[] | select(.label == "scheduler=bfq ionice=idle")] | length' <<<"$OUT")" 1
}

@test "the set-up counts each run and its rounds, and names the scheduler and the clock" {
	contains "$(prose "$PUBLISHED/protection.jsonl")" \
		"in virtual time; mq-deadline unless a row names another; 5 to 15 rounds. These are 8 separate runs"
	contains "$(prose "$PUBLISHED"/{four-filesystems,ageing,scan}.jsonl)" ", partly in virtual time (CPU x0.2 and x1);"
}

@test "a short report has no unknown column or minor table, and says where else a setting helps" {
	exits 0 "" contest report "$PUBLISHED/known/jbd2-range-ext3.jsonl"
	contains "$OUT" "MaxCI"
	contains "$OUT" "Better under io_load: commit_max_ms fell"
	lacks "$OUT" "n/a"
	text=$(prose "$PUBLISHED/ageing.jsonl")
	contains "$text" "fs.age=0 beats fs.age=1 on ext4 and xfs too."
	lacks "$text" "Second pass"
	contains "$(prose "$PUBLISHED/postmark.jsonl")" "differs from that of the first row with the same job."
}

@test "a goal that is met is told first, and a limit that missed it is not advised" {
	contains "$(prose --goal 'ratio<3' "$PUBLISHED/schedulers.jsonl")" "The setting scheduler=bfq meets the goal ratio<3"
	# The job that has no goal is ranked after it.
	contains "$(prose "$PUBLISHED/protection.jsonl")" \
		"the most: 8.39 MB/s. Under read_load the job scan finishes first with ionice=idle: 0.408 s"
	text=$(prose --rows rate=1M,rate=none "$PUBLISHED/protection.jsonl")
	contains "$text" "To apply rate=1M yourself"
	lacks "$text" systemd-run
}

@test "a shell loop gives the tables of one run, and a line on its separate runs" {
	results whole '.plan.targets[2].mount_options = ""'
	mkdir loop
	for target in 0 1 2; do
		jq -c --argjson t $target '.run = "r\($t)" |
			if .plan then .plan.targets |= [.[$t]] | .kernels[0].label = .plan.targets[0].type
			else select(.target == $t) | .target = 0 | .job_target = 0 end' whole >loop/$target.jsonl
	done
	tables() { contest report --format mail "$@" | sed -n '/^no_load:/,/^$/p; /^io_load:/,/^$/p'; }
	# Drift between runs could explain any gap in Time, so only Ratio tells the rows apart.
	equal "$(tables loop)" "$(tables whole | sed '/^io_load/,$!s/  [a-c]$//')"
	text=$(prose --format mail loop)
	contains "$text" "These are 3 separate runs"
	contains "$text" "the job is slowed least on xfs: 1.50 times, against 4.00 times on btrfs."
	contains "$(prose --show-loads no_load loop)" "With no load the job takes from 40.00 s on ext4 to 60.00 s on xfs."
}
