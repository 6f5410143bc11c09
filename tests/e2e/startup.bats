#!/usr/bin/env bats
# --job startup.
# bats file_tags=sanitized,unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

@test "each start loads the program and its libraries from a cold copy on the target" {
	need_types ext4
	measure -n 1 --fs ext4 --size 256M --job startup --set startup.starts=3 no_load \
		--set 'startup.program=bash -c "grep -o \"/.*\" /proc/$$/maps | sort -u >>$TMPDIR/mapped"'
	equal "$(grep -c '/startup/kept/00[0-2]/\(bash\|libc\.so\.6\)$' "$TMPDIR/mapped")" 6
	equal "$(grep -v /startup/kept/ "$TMPDIR/mapped" | grep -v '/ld-\|/locale/\|/gconv/')" ""
	between 90 100 "$(cell no_load start_device_pct)"
	between 0 5e7 "$(samples '.wall_ns - 3 * .counters.start_mean_ns')"
	positive "$(samples '.load_wall_ns - .wall_ns')"
	between "$(cell no_load start_median_s)" "$(cell no_load time_s)" "$(cell no_load start_worst_s)"
	lacks "$(cell no_load notes)" "not cold"
	measure -n 1 --fs ext4 --size 256M --job startup --set startup.starts=1 --cache warm no_load
	contains "$(cell no_load notes)" "not cold"
}

@test "where the kernel counts no reads, a start or a scan is not said to be warm" {
	need_strace
	# Only a kernel with TASK_IO_ACCOUNTING has this file. LeakSanitizer cannot work under strace.
	for job in "start startup --set startup.starts=1" "cold scan --set scan.size=1M"; do
		# shellcheck disable=SC2086
		ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 strace -f -o /dev/null -P /proc/self/io \
			-e inject=access,faccessat,openat:error=ENOENT \
			contest run -q -n 1 --format json --job ${job#* } no_load >report.json
		equal "$(cell no_load runs) $(cell no_load "${job%% *}_device_pct")" "1 null"
		lacks "$(cell no_load notes)" "not cold"
	done
}

@test "a tilde in the program, in its arguments and in an option's path is the home directory" {
	cp "$(type -P touch)" "$WORK/own"
	# shellcheck disable=SC2088
	HOME=$WORK contest run -n 1 '--out=~/own.jsonl' '--workdir=~' --job startup --set startup.starts=1 --set 'startup.program=~/own ~/touched' no_load
	[ -e "$WORK/touched" ]
	[ -s "$WORK/own.jsonl" ]
}

@test "a start over the limit is a bound, and no failure" {
	measure -n 3 --no-retakes --warmup 0 --job startup --set startup.starts=1 --set startup.limit=500ms \
		--set 'startup.program=sh -c "[ ! -e $LOADED ] || sleep 9876; true"' "${MARK_LOADED[@]}" process_load
	equal "$(cell process_load failed) $(cell process_load start_worst_s) $(cell process_load ratio_hi)" "0 0.5 null"
	contains "$(cell process_load notes)" "over the limit"
	# A busy host disturbs samples, and the headline leaves those out.
	jq -c 'del(.monitors)' out.jsonl >undisturbed.jsonl
	text=$(contest report undisturbed.jsonl | tr -s ' \n' ' ')
	contains "$text" "over 0.500 over 0.500 over 0.500"
	contains "$text" "the job takes >"
	contest report --format mail out.jsonl >posted
	contains "$(contest report --format mail --reply-to posted out.jsonl)" "No measured row is new"
	# Two bounds are not the same.
	exits 0 "" contest compare --format json out.jsonl out.jsonl
	equal "$(jq -r '.cells[] | select(.load == "process_load") | .time_verdict' <<<"$OUT")" inconclusive
}

@test "a program that cannot be started from the target is refused, and one that fails is no time" {
	refused 'there is no program "nowhere"' --job startup --set startup.program=nowhere
	refused "is a script" --job startup --set startup.program=ldd
	refused 'startup.limit=soon: "soon" is not a duration' --job startup --set startup.limit=soon
	exits 1 "false exited with status 1" contest run -n 1 --out failed.jsonl --job startup --set startup.program=false no_load
	echo 'int f(void) { return 0; }' | cc -shared -fPIC -xc -o libf.so -
	echo 'int f(void); int main(void) { return f(); }' | cc -xc - -L. -lf -Wl,--disable-new-dtags,-rpath,"$PWD"
	exits 1 "has an RPATH" contest run -n 1 --out other.jsonl --job startup --set startup.program=./a.out no_load
}
