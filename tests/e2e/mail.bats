#!/usr/bin/env bats
# --format mail.
# bats file_tags=sanitized,unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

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
	equal "$(head -n 1 mail)" "Subject: [BENCHMARK] contest: 3 configurations"
	contains "$(sed -n 3,9p mail | tr '\n' ' ')" "difference is under io_load, which slows the job 3.00 times (95% 2."
	contains "$(sed -n 3,9p mail | tr '\n' ' ')" "Caution: quick look."
	exits 0 "" contest report --format json mail
	equal "$ERR" ""
	equal "$(jq -c '.cells | [length, .[3].label, .[3].ratio, .[3].ratio_lo < 2]' <<<"$OUT")" "[6,\"$long\",2,true]"

	[ -x "$(git --exec-path)/git-send-email" ] || skip "needs git-email"
	contains "$(git send-email --dry-run --confirm=never --from a@example.org --to b@example.org mail)" "Dry-OK"
}

@test "whatever the label, command or table, a mail is plain, and its command repeats the run" {
	label=$'caf\xc3\xa9\n\nTo: x =?a?= '"$(printf "it's%.0s" {1..30})"
	mkdir a b c d e
	set -- run -q -n 1 --label "$label" --job fileops --set fileops.scale=0.001 --dir a --dir b --dir c --dir d --dir e
	contest "$@" --out out.jsonl --format=mail >mail
	is_plain mail
	equal "$(sed -n 2p mail)" ""
	equal "$(grep -E '^  25 split' mail | grep -oE '\([0-9.]+\)' | wc -l)" 5
	contest() { printf '<%s>' "$@"; }
	equal "$(eval "$(sed '1,/^To repeat it:/d' mail)")" "$(contest "$@")"
}
