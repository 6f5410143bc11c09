#!/usr/bin/env bats
# Which threads a report names.
# shellcheck source=tests/e2e/helpers.bash
source "$BATS_TEST_DIRNAME/helpers.bash"

# named VERSION: the threads in the report of a file from that version of contest.
named() {
	jq -c --arg version "$1" 'if .record == "header" then .version = $version else
		.threads = {"bcache_writebac": .wall_ns, "192.0.2.7-manag": .wall_ns, "zvol/0": .wall_ns, "kswapd0": .wall_ns} end' \
		"$BATS_TEST_DIRNAME/../fixtures/0.2.0-phases.jsonl" >out.jsonl
	contest report --format json out.jsonl | jq -r '.cells[0].top_threads | gsub(" [0-9.]+"; "")'
}

# bats test_tags=unhurried
@test "kernel threads are named, but for addresses and unknown ones in files that list processes too" {
	equal "$(named 0.4.0)" "bcache_writebac, kswapd0, zvol/0"
	equal "$(named 0.2.0)" kswapd0
}
