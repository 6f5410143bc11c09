#!/usr/bin/env bats
# The helpers' checks can fail.
# bats file_tags=unhurried
# shellcheck source=tests/e2e/helpers.bash
source "$BATS_TEST_DIRNAME/helpers.bash"

# caught WORDS COMMAND...: it would have failed its test with these words.
caught() {
	: >caught
	FAILURES=$PWD/caught "${@:2}" >/dev/null 3>&1 || true
	contains "$(<caught)" "$1"
}

@test "a contest that dies fails the test, wherever its output goes" {
	printf '#!/bin/sh\necho half; kill -KILL $$\n' >"$WORK/contest"
	substituted() { lacks "$(contest report)" secret; }
	piped() { contest report | cat; }
	caught "status 137" substituted
	caught "status 137" piped
	caught "there is no text" lacks "" secret
	echo '{"cells": [{"load": "no_load", "notes": ""}]}' >report.json
	caught "has no notes for io_load" cell io_load notes
	caught "has no nodes" cell no_load nodes
}

@test "a late sample is passed over only in real time" {
	cp "$BATS_TEST_DIRNAME/../fixtures/0.5.0-schedulers.jsonl" out.jsonl
	echo '{"record": "sample", "retaken": true, "error": "the guest stalled"}' >>out.jsonl
	equal "$(samples '.error // empty')" "the guest stalled"
	caught "late in virtual time" check_lateness
	sed -i '1s/"clock":"virtual"/"clock":"real"/' out.jsonl
	equal "$(samples '.error // empty')" ""
	contains "$(check_lateness 3>&1)" "# late: "
}
