#!/usr/bin/env bats
# What the formats print changes only on purpose.
# bats file_tags=unhurried,sanitized
# shellcheck source=tests/e2e/helpers.bash
source "$BATS_TEST_DIRNAME/helpers.bash"

@test "every format prints what is frozen for the fixtures and the published results" {
	frozen=$BATS_TEST_DIRNAME/../frozen
	CONTEST=$WORK/contest "$frozen/regenerate" printed
	diff -ru "$frozen/expected" printed >changes ||
		fail "$(head -n 60 changes)"$'\n'"If this is meant, run tests/frozen/regenerate."
}
