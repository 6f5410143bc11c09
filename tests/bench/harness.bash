# What the harness itself costs while the clock runs, and how true that clock is.
# shellcheck shell=bash

register timing "time \`sleep 0.5\`" hyperfine:hyperfine jq:jq
register overhead "contest's own processes while the clock runs"

TIMING_RUNS=3
OVERHEAD_SECONDS=8
OVERHEAD_ROUNDS=3

# run_quietly FILE OPTION...: takes samples into FILE, and shows diagnostics only after a failure.
run_quietly() {
	rm -f "$1"
	"$CONTEST" run --quiet --out "$@" >/dev/null 2>"$TEMP/diagnostics" ||
		die "contest run ${*:2} failed: $(cat "$TEMP/diagnostics")"
}

timing_contest() {
	run_quietly "$TEMP/timing.jsonl" --command 'sleep 0.5' -n $TIMING_RUNS
	record ms "$(jq '.wall_ns // empty | . / 1e6' "$TEMP/timing.jsonl" | spread | cut -d' ' -f1)"
}

# Both sides start the same shell, so its start-up cancels and need not be estimated.
timing_hyperfine() {
	hyperfine --shell none --style none --runs $TIMING_RUNS --export-json "$TEMP/timing.json" \
		"/bin/sh -c 'sleep 0.5'" 2>"$TEMP/diagnostics" || die "$(cat "$TEMP/diagnostics")"
	record ms "$(jq '.results[0].median * 1000' "$TEMP/timing.json")"
}

line_timing() {
	local gaps
	alternate timing_contest timing_hyperfine
	values ms timing_contest | figure "ms, contest"
	values ms timing_hyperfine | figure "ms, hyperfine"
	gaps=$(paste <(values ms timing_contest) <(values ms timing_hyperfine) | awk '{ print $1 - $2 }')
	figure "ms, contest - hyperfine" <<<"$gaps"
	spread <<<"$gaps" | awk '{ print ($1 < 0 ? -$1 : $1) }' | figure "ms, the size of that median" '<=' 1
}

# overhead_job PROGRAM SECONDS FILE: the timed job. It adds a line to FILE about all processes that
# run PROGRAM: their number, their share of a CPU in percent, and their PSS and largest RSS in MB.
# The last field is that share without the sampler of stacks, which has a budget of its own.
overhead_job() {
	local process ours=() sampler=0 before after start
	for process in /proc/[0-9]*; do
		[ "$process/exe" -ef "$1" ] || continue
		ours+=("$process")
		[ "$(<"$process/comm")" != contest-stacks ] || sampler=${#ours[@]}
	done
	start=$EPOCHREALTIME
	before=$(cat "${ours[@]/%//schedstat}")
	sleep "$2"
	after=$(cat "${ours[@]/%//schedstat}")
	awk -v count=${#ours[@]} -v sampler="$sampler" -v start="$start" -v end="$EPOCHREALTIME" '
		FILENAME == ARGV[1] { ns -= $1; if (FNR != sampler) rest -= $1 }
		FILENAME == ARGV[2] { ns += $1; if (FNR != sampler) rest += $1 }
		$1 == "Pss:" { pss += $2 }
		$1 == "Rss:" && $2 > rss { rss = $2 }
		END { print count, ns / 1e7 / (end - start), pss * 1024 / 1e6, rss * 1024 / 1e6,
			rest / 1e7 / (end - start) }' \
		<(echo "$before") <(echo "$after") "${ours[@]/%//smaps_rollup}" >>"$3"
}

# A copy of the program marks its processes. Job and load are other programs, and so stay out.
line_overhead() {
	local CONTEST=$TEMP/contest-marked found=$TEMP/overhead.figures
	cp "$PROGRAMS/contest" "$CONTEST"
	{
		declare -f overhead_job
		printf 'LC_ALL=C overhead_job %q %q %q\n' "$CONTEST" $OVERHEAD_SECONDS "$found"
	} >job
	rm -f "$found"
	run_quietly "$TEMP/overhead.jsonl" -n $OVERHEAD_ROUNDS --command 'exec bash job' --load-command \
		'while dd if=/dev/zero of=file bs=1M count=256 conv=fsync status=none; do :; done'
	! grep -q '^0 ' "$found" || die "the job found no process of contest"
	cut -d' ' -f1 "$found" | figure processes
	cut -d' ' -f2 "$found" | figure "% of one CPU"
	cut -d' ' -f5 "$found" | figure "% of one CPU, the stacks aside" '<' 0.3
	cut -d' ' -f3 "$found" | figure "MB, their PSS together" '<' 20
	cut -d' ' -f4 "$found" | figure "MB, the largest RSS"
}
