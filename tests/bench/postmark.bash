# The postmark job, through contest itself, against the real program with the same command file.
# tests/e2e/postmark.bats compares their system calls one for one.
# shellcheck shell=bash

register postmark "30,000 files and 10,000 transactions" postmark:postmark jq:jq strace:strace

POSTMARK_FILES=30000
POSTMARK_TRANSACTIONS=10000

# Reads PostMark's report, and prints its counts without the times and rates.
postmark_counts() {
	sed -nE '/seconds/d; s/ \(.*per second\)$//p'
}

postmark_contest() {
	local measure
	start_afresh
	take_sample --job postmark --set "postmark.config=$TEMP/postmark"
	# The job's whole process, as on the other side, and not only its three phases.
	for measure in wall_s:load_wall_ns cpu_s:monitors.job_cpu_ns user_s:job_user_ns; do
		record "${measure%:*}" "$(jq ".${measure#*:} // empty | . / 1e9" "$TEMP/results.jsonl")"
	done
	"$CONTEST" report --format postmark "$TEMP/results.jsonl" | postmark_counts >"$TEMP/ours"
}

postmark_postmark() {
	start_afresh
	timed env -C scratch postmark "$TEMP/postmark" >"$TEMP/theirs"
}

postmark_floor() {
	start_afresh
	timed_floor
}

line_postmark() {
	printf 'set number %d\nset transactions %d\nrun\nquit\n' \
		$POSTMARK_FILES $POSTMARK_TRANSACTIONS >"$TEMP/postmark"
	start_afresh
	trace_calls run postmark number=$POSTMARK_FILES transactions=$POSTMARK_TRANSACTIONS
	alternate postmark_contest postmark_postmark postmark_floor
	[ -s "$TEMP/ours" ] || die "contest reported no counts"
	same "the counts" "$(<"$TEMP/ours")" "$(postmark_counts <"$TEMP/theirs")"
	show_times postmark_contest postmark_postmark postmark_floor
	ratio wall_s postmark_contest postmark_postmark '<=' 1
	ratio cpu_s postmark_contest postmark_postmark '<=' 1
	near_floor postmark_contest postmark_floor
}
