# The scan job's warm pass, through contest itself, against find and wc on the tree that it copies.
# shellcheck shell=bash

register scan "count the lines, words and bytes of a cached tree" jq:jq strace:strace

SCAN=(tree=generated size=277000000)

scan_contest() {
	take_sample --job scan --set "scan.tree=$WORK/kept/tree"
	record_sample .warm_real_s '.warm_user_s + .warm_sys_s' .warm_user_s
	jq -r '.cells[0] | "\(.files) \(.lines) \(.words) \(.bytes)"' "$TEMP/report.json" >"$TEMP/ours"
}

scan_wc() {
	timed sh -c 'find kept/tree -type f -print0 | xargs -0 wc' >"$TEMP/theirs"
}

# The job reads the tree twice.
scan_floor() {
	timed_floor 2
}

line_scan() {
	start_afresh
	"$PASS" prepare scan . "${SCAN[@]}"
	show_tree kept/tree
	trace_calls run scan "${SCAN[@]}"
	sync -f .
	alternate scan_contest scan_wc scan_floor
	same "files, lines, words and bytes" "$(<"$TEMP/ours")" "$(awk '
		$4 != "total" { files++; lines += $1; words += $2; bytes += $3 }
		END { printf "%d %d %d %d\n", files, lines, words, bytes }' "$TEMP/theirs")"
	show_times scan_contest scan_wc scan_floor
	ratio wall_s scan_wc scan_contest '>=' 5
	ratio cpu_s scan_wc scan_contest '>=' 5
	near_floor scan_contest scan_floor
}
