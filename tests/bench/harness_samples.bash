# contest report on many samples, made from the real ones of a default run.
# shellcheck shell=bash

register report "report on 100,000 samples" make:make cc:gcc

REPORT_SAMPLES=100000
REPORT_ROUNDS=3

report_on() {
	timed "$CONTEST" report --format "$format" "$TEMP/$1.jsonl" >/dev/null
}

report_all() {
	report_on all
}

report_tenth() {
	report_on tenth
}

# report_shape TITLE ROUNDS_PER_RUN LABELS
report_shape() {
	local format ROUNDS=$((ROUNDS < REPORT_ROUNDS ? ROUNDS : REPORT_ROUNDS))
	"$PROGRAMS/tests/bench/multiply" "$model" $REPORT_SAMPLES "$2" "$3" >"$TEMP/all.jsonl"
	"$PROGRAMS/tests/bench/multiply" "$model" $((REPORT_SAMPLES / 10)) "$2" "$3" >"$TEMP/tenth.jsonl"
	sync "$TEMP/all.jsonl" "$TEMP/tenth.jsonl"
	echo "  $1, $(($(stat -c %s "$TEMP/all.jsonl") / 1000000)) MB; $ROUNDS rounds"
	same "the samples reported" $REPORT_SAMPLES "$("$CONTEST" report --format csv --columns runs \
		"$TEMP/all.jsonl" | awk -F, 'NR > 1 { sum += $NF } END { print sum }')"
	for format in text csv json mail html; do
		rm -f "$FIGURES"/report_*
		alternate report_all report_tenth
		values wall_s report_all | figure "$format, seconds" '<' 2
		values peak_mb report_all | figure "$format, MB" '<' 200
		paste <(values cpu_s report_all) <(values cpu_s report_tenth) | awk '{ print $1 / $2 }' |
			figure "$format, CPU time over a tenth's" '<=' 12
	done
	rm "$TEMP/all.jsonl" "$TEMP/tenth.jsonl"
}

line_report() {
	local model=$TEMP/directory.jsonl
	if [ ! -e "$model" ]; then
		model=$TEMP/model.jsonl
		run_quietly "$model" -n 1
	fi
	report_shape "one run" $REPORT_SAMPLES 1
	report_shape "runs of three rounds, under 100 labels" 3 100
}
