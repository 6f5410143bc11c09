# What sampling the job's stacks costs, by CPU time, and whether it moves a Ratio.
# shellcheck shell=bash

register stacks "the sampler of stacks, on the host" jq:jq
register stacks_uml "all monitors together, in User-Mode Linux" jq:jq linux.uml:user-mode-linux
register stacks_ratio "a Ratio with monitors and without" jq:jq

STACKS_SECONDS=5

# stacks_job SECONDS TASKS PAUSE FILE: so many shells start one sleep after another, as make's do
# compilers. It adds the sampler's share of a CPU, in percent, to FILE.
stacks_job() {
	local sampler start before after i
	until sampler=$(pgrep -s 0 -x contest-stacks); do :; done
	start=$EPOCHREALTIME
	read -r before _ <"/proc/$sampler/schedstat"
	for ((i = 0; i < $2; i++)); do
		timeout "$1" sh -c "while :; do sleep $3; done" &
	done
	wait
	read -r after _ <"/proc/$sampler/schedstat"
	awk "BEGIN { print ($after - $before) / 1e7 / ($EPOCHREALTIME - $start) }" >>"$4"
}

looks_per_s() {
	jq 'select(.waits) | .waits.looks / .wall_ns * 1e9' "$1"
}

line_stacks() {
	local tasks found=$TEMP/stacks.figures
	for tasks in 1 8 64; do
		{
			declare -f stacks_job
			printf 'LC_ALL=C stacks_job %q %q 0.3 %q\n' $STACKS_SECONDS $tasks "$found"
		} >job
		rm -f "$found"
		run_quietly "$TEMP/stacks.jsonl" -n "$ROUNDS" --command 'exec bash job'
		figure "% of one CPU, $((3 * tasks + 2)) tasks" '<=' 1 <"$found"
		looks_per_s "$TEMP/stacks.jsonl" | figure "looks a second"
	done
}

# The guest counts CPU time in ticks, so the host's count of the whole guest is taken.
stacks_in_guest() {
	run_quietly "$TEMP/stacks.jsonl" -n 1 --guest uml --fs tmpfs --size 16M "$@" --command \
		"for i in 1 2 3 4 5 6 7 8; do sleep $((4 * STACKS_SECONDS)) & done; wait"
	record pct "$(jq -s 'last | .guest_cpu_ns / .wall_ns * 100' "$TEMP/stacks.jsonl")"
}

guest_monitored() {
	stacks_in_guest
	record looks "$(looks_per_s "$TEMP/stacks.jsonl" | tail -n 1)"
}

guest_unmonitored() {
	stacks_in_guest --no-monitors
}

line_stacks_uml() {
	alternate guest_monitored guest_unmonitored
	values pct guest_unmonitored | figure "% of one CPU, without them"
	paste <(values pct guest_monitored) <(values pct guest_unmonitored) |
		awk '{ print $1 - $2 }' | figure "% of one CPU, added by them" '<=' 1
	values looks guest_monitored | figure "looks a second"
}

# With one CPU for everything, the sampler takes its time from job and load.
stacks_ratio() {
	local CONTEST=$TEMP/contest-pinned
	printf '#!/bin/sh\nexec taskset -c 0 %q "$@"\n' "$PROGRAMS/contest" >"$CONTEST"
	chmod +x "$CONTEST"
	run_quietly "$TEMP/stacks.jsonl" -n 1 --warmup 0.1 "$@" --load-command 'while :; do :; done' \
		--command 'head -c 400M /dev/zero | sha1sum'
	record ratio "$(jq -s 'map(select(.status == "ok")) | INDEX(.load) | .["1"].wall_ns / .["0"].wall_ns' \
		"$TEMP/stacks.jsonl")"
}

ratio_monitored() {
	stacks_ratio
}

ratio_unmonitored() {
	stacks_ratio --no-monitors
}

line_stacks_ratio() {
	alternate ratio_monitored ratio_unmonitored
	values ratio ratio_unmonitored | figure "Ratio, unmonitored"
	ratio ratio ratio_monitored ratio_unmonitored
}
