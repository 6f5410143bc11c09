# Reports on many samples, rows and nights, made from the real samples of a default run.
# shellcheck shell=bash

register report "report on 10,000 samples, and on 2,000 rows" jq:jq make:make cc:gcc
register history "history of a year of nightly files" jq:jq make:make cc:gcc

REPORT_SAMPLES=10000
REPORT_ROWS=2000
REPORT_ROUNDS=3

# multiply FILE LABELS ROUNDS LOADS: a run for each label, whose rounds are the first of FILE with
# its first so many loads. The times differ by up to a tenth, and rise a little with the label.
multiply() {
	# shellcheck disable=SC2016
	jq -cs --argjson labels "$2" --argjson rounds "$3" --argjson loads "$4" '
		.[0] as $header | (map(select(.status == "ok" and .load < $loads)) | unique_by(.load)) as $cells |
		range($labels) as $run | ("0" * 16 + ($run | tostring))[-16:] as $id |
		($header | .run = $id | .kernels[0]["label"] = "kernel-\($run)" | .plan.seed = $run + 1 |
			.plan.loads |= .[:$loads] | .plan.rounds = $rounds | .planned_samples = $rounds * $loads),
		(range($rounds * $loads) as $i | $cells[$i % $loads] |
			.run = $id | .number = $i + 1 | .round = ($i / $loads | floor) + 1 |
			.wall_ns |= (. * (1.05 + 0.05 * ($i * 7 + $run * 13 | sin) + 0.02 * ($run % 10)) | floor))' "$1"
}

report_on() {
	timed "$CONTEST" report --format "$format" "$TEMP/$1.jsonl" >/dev/null
}

report_all() {
	report_on all
}

report_tenth() {
	report_on tenth
}

# report_shape TITLE SAMPLES [OPERATOR TARGET]: of all.jsonl. The target is for its growth from tenth.jsonl.
report_shape() {
	local format ROUNDS=$((ROUNDS < REPORT_ROUNDS ? ROUNDS : REPORT_ROUNDS))
	sync "$TEMP/all.jsonl" "$TEMP/tenth.jsonl"
	echo "  $1, $(($(stat -c %s "$TEMP/all.jsonl") / 1000000)) MB; $ROUNDS rounds"
	same "the samples reported" "$2" "$("$CONTEST" report --format csv --columns runs \
		"$TEMP/all.jsonl" | awk -F, 'NR > 1 { sum += $NF } END { print sum }')"
	for format in text csv json mail html; do
		rm -f "$FIGURES"/report_*
		alternate report_all report_tenth
		values wall_s report_all | figure "$format, seconds" '<' 3
		values peak_mb report_all | figure "$format, MB" '<' 200
		paste <(values cpu_s report_all) <(values cpu_s report_tenth) | awk '{ print $1 / $2 }' |
			figure "$format, CPU time over a tenth's" "${@:3}"
	done
	rm "$TEMP/all.jsonl" "$TEMP/tenth.jsonl"
}

# Sets `model` to the results file of a default run.
find_model() {
	model=$TEMP/directory.jsonl
	[ -e "$model" ] || model=$TEMP/model.jsonl
	[ -e "$model" ] || run_quietly "$model" -n 1
}

line_report() {
	local model
	find_model
	multiply "$model" 1 $((REPORT_SAMPLES / 5)) 5 >"$TEMP/all.jsonl"
	multiply "$model" 1 $((REPORT_SAMPLES / 50)) 5 >"$TEMP/tenth.jsonl"
	report_shape "$REPORT_SAMPLES samples of one run" $REPORT_SAMPLES '<=' 12
	multiply "$model" $REPORT_ROWS 3 1 >"$TEMP/all.jsonl"
	multiply "$model" $((REPORT_ROWS / 10)) 3 1 >"$TEMP/tenth.jsonl"
	report_shape "$REPORT_ROWS rows of three samples" $((3 * REPORT_ROWS))
}

history_year() {
	timed "$CONTEST" history --threshold 50 "$TEMP/year" >/dev/null
}

# Each night has 75 samples, as many as a default run on three filesystems.
line_history() {
	local model
	find_model
	mkdir "$TEMP/year"
	multiply "$model" 365 15 5 |
		jq -c 'if .record == "header" then .started = (1767236400 + 86400 * .plan.seed | todate) else . end' |
		split -l 76 --additional-suffix .jsonl - "$TEMP/year/"
	sync "$TEMP"/year/*
	echo "  365 files, $(($(cat "$TEMP"/year/* | wc -c) / 1000000)) MB"
	same "the rows reported" $((1 + 365 * 5)) "$("$CONTEST" history --format csv "$TEMP/year" | wc -l)"
	alternate history_year
	values wall_s history_year | figure seconds '<' 10
	values peak_mb history_year | figure MB
	rm -r "$TEMP/year"
}
