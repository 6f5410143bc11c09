# How soon a default run gives an answer. Its samples also stand model for the report's line.
# shellcheck shell=bash

register share "the share of a default run that is spent in timed jobs" jq:jq make:make cc:gcc
register rounds "the rounds that it takes to reach 3%" jq:jq make:make cc:gcc

# default_run NAME [OPTION...]: leaves $TEMP/NAME.jsonl and $TEMP/NAME.seconds, unless they are there.
default_run() {
	local start=$EPOCHREALTIME
	[ ! -e "$TEMP/$1.seconds" ] || return 0
	run_quietly "$TEMP/$1.jsonl" "${@:2}"
	awk "BEGIN { print $EPOCHREALTIME - $start }" >"$TEMP/$1.seconds"
}

# show_share NAME TARGET
show_share() {
	local jobs starts total
	total=$(cat "$TEMP/$1.seconds")
	jobs=$(jq -s 'map(.wall_ns) | add / 1e9' "$TEMP/$1.jsonl")
	starts=$(jq -s 'map(.head_start_ns) | add / 1e9' "$TEMP/$1.jsonl")
	printf '  %s: %.1f s, of which jobs %.1f s and head starts %.1f s\n' "$1" "$total" "$jobs" "$starts"
	awk "BEGIN { print 100 * $jobs / ($total - $starts) }" | figure "% in jobs, $1" '>=' "$2"
}

line_share() {
	default_run directory
	show_share directory 75
	if [ "$EUID" -ne 0 ]; then
		echo "  image: skipped, since --fs takes root"
		return
	fi
	default_run image --fs ext4 --workdir "$TEMP"
	show_share image 60
}

# Prints for each load the rounds until 1.96 standard errors are 3%: of the quotient of plain mean
# times, of Ratio, which pairs the rounds, and of Stretch. doc/method.md has the deviations.
rounds_needed() {
	# shellcheck disable=SC2016
	jq -rs '
		def mean: add / length;
		def relative: mean as $mean | map(. / $mean);
		def minus($other): [., $other] | transpose | map(.[0] - .[1]);
		def rounds: mean as $mean | (map(pow(. - $mean; 2)) | add) / (length - 1) * pow(1.96 / 0.03; 2);
		def wall: map(.wall_ns) | relative;
		def stretch: . as $samples | wall | minus($samples | map(.job_cpu_ns) | relative);
		.[0].plan.loads as $loads | map(select(.status == "ok" and (.retaken | not))) | group_by(.load) |
		map(sort_by(.round)) | .[0] as $base | .[1:][] |
		[$loads[.[0].load].name, (wall | rounds) + ($base | wall | rounds),
			(wall | minus($base | wall) | rounds), (stretch | minus($base | stretch) | rounds)] |
		@tsv' "$@"
}

# One run, since drift between two would count against the plain means alone.
line_rounds() {
	local load plain paired stretch target count=$((ROUNDS > 3 ? ROUNDS : 3))
	run_quietly "$TEMP/rounds.jsonl" -n $count
	rounds_needed "$TEMP/rounds.jsonl" >"$TEMP/rounds.tsv"
	echo "  until 1.96 standard errors are 3%, by the spread of $count rounds; few make that rough"
	while read -r load plain paired stretch; do
		printf '  %-10s plain means %6.1f, Ratio %6.1f, Stretch %6.1f\n' "$load" "$plain" "$paired" "$stretch"
		target=()
		[[ $load != ?tar_load ]] || target=('<=' 0.2)
		awk "BEGIN { print $stretch / $plain }" | figure "$load, Stretch / plain" "${target[@]}"
	done <"$TEMP/rounds.tsv"
}
