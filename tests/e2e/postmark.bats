#!/usr/bin/env bats
# The postmark job, against the real program.
# bats file_tags=unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

# pick WORD...: sets PICKED to one of them, by the seeded RANDOM.
pick() {
	shift $((RANDOM % $#))
	PICKED=$1
}

random_settings() {
	local low=$((1 + RANDOM % 3000)) number=$((20 + RANDOM % 100)) setting
	echo "set size $low $((low + RANDOM % 3 * (RANDOM % 5000)))"
	echo "set number $number"
	echo "set seed $((1 + RANDOM * RANDOM))"
	pick -1 0 3 5 7 10
	echo "set bias create $PICKED"
	# With more deletes than creates, PostMark would run out of files.
	[ "$PICKED" -ge 7 ] || [ "$PICKED" -lt 0 ] || number=$((number / 6))
	echo "set transactions $((10 + number * 2))"
	for setting in "subdirectories 0 1 2 7" "read 100 512 1024 9000" "write 100 512 1024 9000" \
		"buffering true false"; do
		# shellcheck disable=SC2086
		pick ${setting#* }
		echo "set ${setting%% *} $PICKED"
	done
	pick -1 0 2 5 10
	echo "set bias read $PICKED"
	[ $((RANDOM % 3)) -ne 0 ] || printf 'set location l0 %d\nset location +l1 1\nset location +l2 %d\n' \
		$((1 + RANDOM % 4)) $((1 + RANDOM % 4))
	printf 'run\nquit\n'
}

# calls_of COMMAND...: every call that it makes on the benchmark's files, with sizes and results.
calls_of() {
	rm -f "$WORK"/trace.*
	# A file for each process, or one's call could be split by another's.
	strace -ff -y -s0 -o "$WORK/trace" -e trace=openat,read,write,close,unlink,unlinkat "$@" >/dev/null
	sed -nE 's,AT_FDCWD<[^>]*>,,; s,[0-9]+<[^>]*/(real|scratch)/([^>]*)>,<\2>,g; s/ +=/ =/
		\,["<](l[0-9]/)?(s[0-9]+/)?[0-9]+[">],p' "$WORK"/trace.* | grep -v /proc/
}

@test "the system calls are the real program's, one for one, on seeded random settings" {
	need_programs postmark
	need_strace
	RANDOM=2001
	mkdir -p real/l{0,1,2}
	for ((round = 0; round < 16; round++)); do
		random_settings >settings
		(cd real && calls_of postmark ../settings) >theirs
		calls_of contest run -q -n 1 --out "$round.jsonl" --job postmark --set postmark.config=settings >ours
		[ "$(wc -l <theirs)" -ge 100 ]
		diff theirs ours >difference || fail "$(cat settings) $(head difference)"
	done
}

# bats test_tags=sanitized
@test "each run of a command file gives the real program's report, but for the times" {
	need_programs postmark
	printf 'set number 40\nrun\nset transactions 30\nset size 10 900\nrun\nquit\n' >settings
	counts() {
		sed -nE '/seconds/d; s/ \(.*per second\)$//p'
	}
	contest run -q -n 2 --out out.jsonl --job postmark --set postmark.config=settings --format postmark >ours
	equal "$(counts <ours)" "$(postmark settings | counts)"
	equal "$(grep -cE '^	0\.[0-9]{4,} seconds total' ours) $(grep -c 'mean of 2 runs' ours)" "2 2"
}

@test "both generators give the published counts" {
	# Counts are the same on any filesystem, and this one is the quickest.
	! unshare -m true 2>/dev/null || set -- --fs tmpfs --size 1G
	for expected in "current 500 5564 4999 4967 628 33683439 37336082" \
		"legacy 500 5513 4917 5016 526 32022513 35542561" \
		"legacy 30000 34993 5055 4944 29986 26236834 184103685" \
		"legacy 60000 65065 5078 4921 60130 26638960 332927885"; do
		read -r generator number counts <<<"$expected"
		measure -n 1 "$@" --job postmark --set postmark.transactions=10000 \
			--set "postmark.generator=$generator" --set "postmark.number=$number"
		equal "$(jq '.cells[0] | .created, .read, .appended, .deleted_alone, .read_bytes, .written_bytes' \
			report.json | xargs)" "$counts"
	done
}

@test "a plural is read as PostMark reads it, and the space needed is the run's true peak" {
	printf 'set numbers 2000\nset transactions 1000\n' >plural.cfg
	measure -n 1 --job postmark --set postmark.config=plural.cfg
	equal "$(jq '.cells[0] | .created, .read, .appended' report.json | xargs)" "2497 475 524"
	need_root
	# It writes 177M in all.
	printf 'set size 1000 1000000\nset number 200\nset transactions 250\n' >large.cfg
	measure -n 1 --fs tmpfs --size 160M --job postmark --set postmark.config=large.cfg
	equal "$(cell no_load created)" 326
	refused "not enough space" --fs tmpfs --size 110M --job postmark --set postmark.config=large.cfg
}

# bats test_tags=sanitized
@test "rates are counts over their phases, under a load too, and unknown latencies stay unknown" {
	measure -n 1 --job postmark --set postmark.transactions=3 --set postmark.bias_read=10 \
		--set postmark.report=terse --warmup 0.1 meta_load
	between 2.9999 3.0001 "$(jq '.cells[1] | .transactions_per_s * .transactions_s' report.json)"
	between 0.9999 1.0001 "$(jq '.cells[1] | (.creation_s + .transactions_s + .deletion_s) / .time_s' report.json)"
	between 0.9999 1.0001 "$(jq '.cells[1] | .loads / .time_s / .loads_per_s' report.json)"
	jq -e '.cells[1] | .read_p50_us > 0 and .read_p50_us <= .read_max_us and .append_p50_us == null' report.json
	equal "$(contest report --format postmark out.jsonl | awk '/^[0-9]/ { print NF }' | xargs)" "13 13"
	contains "$(contest report --format csv out.jsonl | head -n 1)" ",transactions_per_s,creations_per_s,"
}

# bats test_tags=sanitized
@test "one location is the default target, and bad settings are refused" {
	mkdir there
	printf 'set location there\nrun\n' >settings
	measure -n 1 --job postmark --set postmark.config=settings --set postmark.number=5 --set postmark.transactions=2
	equal "$(cell no_load path) $(cell no_load created_alone)" "$PWD/there 5"
	contains "$(contest run --dry-run --dir . --job postmark --set postmark.config=settings)" "location (there) is not used"
	echo '!touch escaped' >>settings
	refused 'settings:3: the shell escape "!"' --job postmark --set postmark.config=settings
	refused "load these from one" --job postmark --vary postmark.config=settings,other
	refused "is not LOW-HIGH" --job postmark --set postmark.size=900-500
	refused 'cannot show the job "compile"' --format postmark
	exits 1 "out of files after 5 transactions" measure -n 1 --job postmark --set postmark.number=5 \
		--set postmark.bias_create=0
}
