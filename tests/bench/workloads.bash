# What the lines of loads and jobs share: one pass of the real code, and its floor.
# shellcheck shell=bash

PASS=$PROGRAMS/tests/bench/pass

# Empties scratch/ and lets the filesystem finish, so that no side pays for the one before it.
start_afresh() {
	rm -rf scratch
	mkdir -p kept scratch
	sync -f .
}

# trace_calls STEP NAME [KEY=VALUE...]: keeps that step's calls on files, for `timed_floor`.
# A job's readings of /proc/self/io, from open to close, lie outside its clock.
trace_calls() {
	local cpu
	# On one CPU, tracer and traced need not wake another twice for each call.
	cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
	taskset -c "$cpu" strace -o "$TEMP/strace" -qq -n -s0 -xx -X raw -e verbose=none \
		-e trace=%file,%desc "$PASS" "$1" "$2" . "${@:3}"
	counters=$(printf /proc/self/io | od -An -tx1 | sed 's/ /\\x/g') awk '
		/ chdir\(/ { started = 1 }
		index($0, ENVIRON["counters"]) { counting = 1 }
		started && !counting && !/ mmap\(/
		/ close\(/ { counting = 0 }' "$TEMP/strace" >"$TEMP/calls"
}

# timed_floor [PASSES]: replays those calls, and records the time of one of the passes in them.
timed_floor() {
	local times
	times=$("$PROGRAMS/tests/bench/floor" "$TEMP/calls")
	record wall_s "$(awk "{ print \$1 / ${1:-1} }" <<<"$times")"
	record cpu_s "$(awk "{ print \$2 / ${1:-1} }" <<<"$times")"
	record user_s 0
}

# near_floor SIDE FLOOR
near_floor() {
	ratio wall_s "$1" "$2"
	ratio cpu_s "$1" "$2"
}

# moved MEASURE BYTES: the side's last run read or wrote that much, and at most a hundredth more,
# which leaves room for a program's own files and for padding.
moved() {
	local bytes
	bytes=$(values "$1" "$SIDE" | tail -n 1)
	holds "$bytes >= $2 && $bytes <= 1.01 * $2" || die "$SIDE has $1 $bytes, not $2"
}

show_tree() {
	find "$1" -type f -printf '%s\n' |
		awk '{ bytes += $1 } END { printf "  %d files, %.0f MB\n", NR, bytes / 1e6 }'
}

# take_sample OPTION...: one sample by contest itself, in scratch/ and with nothing made cold.
take_sample() {
	rm -f "$TEMP/results.jsonl"
	"$CONTEST" run --quiet --runs 1 --dir scratch --cache warm --out "$TEMP/results.jsonl" \
		--format json "$@" >"$TEMP/report.json"
}

# record_sample WALL CPU USER: each a jq expression on that sample's cell, in seconds.
record_sample() {
	record wall_s "$(jq ".cells[0] | $1" "$TEMP/report.json")"
	record cpu_s "$(jq ".cells[0] | $2" "$TEMP/report.json")"
	record user_s "$(jq ".cells[0] | $3" "$TEMP/report.json")"
}
