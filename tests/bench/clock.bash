# What virtual time saves, and how far its figures lie from those of real time.
# shellcheck shell=bash

register clock "a cold scan under a reader on a modelled disk, in real and in virtual time" jq:jq \
	linux.uml:user-mode-linux

scan_by_clock() {
	rm -f "$TEMP/clock.jsonl"
	timed "$CONTEST" run -q -n 2 --no-retakes --out "$TEMP/clock.jsonl" --format json --guest uml \
		--memory 128M --disk ide2002 --job scan --set scan.size=4M read_load "$@" >"$TEMP/clock.json"
	record job_s "$(jq '.cells[] | select(.load == "read_load") | .time_s' "$TEMP/clock.json")"
}

clock_real() {
	scan_by_clock --clock real
}

clock_virtual() {
	scan_by_clock --clock virtual
}

clock_alone() {
	scan_by_clock --clock virtual --parallel 1
}

line_clock() {
	alternate clock_real clock_virtual clock_alone
	ratio wall_s clock_real clock_virtual '>=' 12
	ratio wall_s clock_real clock_alone
	ratio job_s clock_virtual clock_real '<=' 1.1
}
