#!/usr/bin/env bats
# What the formats print changes only on purpose.
# bats file_tags=unhurried,sanitized
# shellcheck source=tests/e2e/helpers.bash
source "$BATS_TEST_DIRNAME/helpers.bash"

FROZEN=$BATS_TEST_DIRNAME/../frozen

@test "every format prints the results of every release, and what is frozen has not changed" {
	CONTEST=$WORK/contest "$FROZEN/regenerate" printed
	mkdir kept
	grep '^[^#]' "$FROZEN/kept" | (cd printed && xargs cp -t ../kept)
	diff -ru "$FROZEN/expected" kept >changes ||
		fail "$(head -n 60 changes)"$'\n'"If this is meant, run tests/frozen/regenerate."
	# A comparison exits with its verdict, and two formats refuse results that lack their figures.
	equal "$(grep -r '^exit status' printed | grep -vE '\.compare\..* [13]$|\.(postmark|folded):.* 2$')" ""
}

@test "what is frozen is short enough to read" {
	between 1 7000 "$(cat "$FROZEN"/expected/* | wc -l)"
}

@test "every published study opens without a warning, and no sample is lost" {
	for study in "$BATS_TEST_DIRNAME"/../../results/published/*.jsonl; do
		exits 0 "" contest report --format json "$study"
		equal "$ERR" ""
		equal "$(jq '[.cells[].runs] | add' <<<"$OUT")" \
			"$(jq -n '[inputs | select(.status == "ok" and (.retaken | not))] | length' "$study")"
	done
}
