#!/usr/bin/env bats
# --format mail.
# bats file_tags=sanitized,unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"
# shellcheck source=tests/e2e/tables.bash
source "$BATS_TEST_DIRNAME/tables.bash"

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
	contains "$(sed -n 3p mail)" "* Under io_load, xfs slows the job 1.5 times as much as"
	exits 0 "" contest report --format json mail
	equal "$ERR" ""
	equal "$(jq -c '.cells | [length, .[3].label, .[3].ratio, .[3].ratio_lo < 2]' <<<"$OUT")" "[6,\"$long\",2,true]"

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
	equal "$(grep -E '^  25 split' mail | grep -oE '\([0-9.]+\)' | wc -l)" 5
	contest() { printf '<%s>' "$@"; }
	need_programs dash
	for shell in bash dash; do
		equal "$($shell -c "$(declare -f contest && sed '1,/^To repeat it:/d' mail)")" \
			"$(contest "$@" --dir DIR1 --dir DIR2 --dir DIR3 --dir DIR4 --dir DIR5)"
	done
}

@test "each job's finding is named, claims no more than is known, and no_load has an interval" {
	results a
	results b '.plan.job.params.scale = "2"'
	jq -c 'if .load == 1 then .wall_ns = [20, 30, 50, 90, 100][.round - 1] * 1000000000 else . end |
		select((.target // 0) == 0)' b >noisy
	contest report --format=mail a noisy >mail
	text=$(tr -s ' \n' ' ' <mail)
	contains "$text" "compile (scale=0.05): under io_load, xfs is better than btrfs"
	contains "$(prose --format mail noisy)" " MB/s; that may be noise."
	contains "$text" "ext4 [5] 40.00 1.3 292.06 0.4 1.00 39.9"
	exits 0 "" contest report --format json mail
	equal "$ERR $(jq -c '.cells[0] | [.time_s, .ratio_lo]' <<<"$OUT")" " [40,null]"
	jq -c 'select(.load != 0)' a >baseless
	contains "$(prose --format mail baseless)" "there is no good no_load sample, so no Ratio."
}

@test "wide tables are cut between columns, and no label becomes a recipient" {
	results a '.kernels[0].label = "Cc: c@example.org"'
	results b ".kernels[0].label = \"Acked-by: d@example.org $(printf 'x%.0s' {1..60})\""
	contest report --format=mail --explain --reference ext4 a b >mail
	is_plain mail
	equal "$(grep -cE '^Kernel .* Rel +RelCI$' mail)" 2
	equal "$(grep -cE '^ +2\.00 +1\.99-2\.01 +40\.00 ' mail)" 1

	contains "$(prose --format mail --rename "xfs=$(printf 'y%.0s' {1..40})" "$FIXTURES/0.2.0-phases.jsonl")" "Below, row 2 is yyy"

	[ -x "$(git --exec-path)/git-send-email" ] || skip "needs git-email"
	equal "$(git send-email --dry-run --confirm=never --from a@example.org --to b@example.org mail |
		grep -c '[cd]@example.org')" 0
}
