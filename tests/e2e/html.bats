#!/usr/bin/env bats
# --format html.
# bats file_tags=sanitized,unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"
# shellcheck source=tests/e2e/tables.bash
source "$BATS_TEST_DIRNAME/tables.bash"

# invent ROWS ROUNDS POINTS TEXT: out.jsonl, with the figures that invent.jq describes.
invent() {
	jq -c --argjson rows "$1" --argjson rounds "$2" --argjson points "$3" --arg text "$4" \
		-f "$BATS_TEST_DIRNAME/invent.jq" "$FIXTURES/format-1.jsonl" >out.jsonl
}

# render OPTION...: page.html, in which every place must be a number.
render() {
	contest report --format html "$@" >page.html
	equal "$(grep -oiE '[="MLHV >]-?(nan|inf)\b' page.html)" ""
	equal "$(tail -c 8 page.html)" "</html>"
}

# part ANCHOR
part() {
	sed -n "/^<section id=$1/,/<\/section>/p" page.html
}

parts() {
	sed -n 's/^<section id=\([a-z0-9-]*\)>.*/\1/p' page.html | paste -sd ' '
}

count() {
	grep -oF -- "$1" | wc -l
}

# Writes what inspect.html finds in page.html to found.json.
inspect() {
	local browser flags=()
	browser=$(command -v chromium || command -v chromium-browser) || skip "needs chromium"
	[ "$(id -u)" -ne 0 ] || flags=(--no-sandbox)
	cp "$BATS_TEST_DIRNAME/inspect.html" .
	HOME=$PWD timeout 60 "$browser" "${flags[@]}" --headless --disable-gpu --disable-quic \
		--no-first-run --disable-background-networking --disable-component-update \
		--disable-sync --user-data-dir="$PWD/profile" --allow-file-access-from-files \
		--dump-dom "file://$PWD/inspect.html" 2>browser.log |
		sed -n 's/.*<pre id="found">\(.*\)<\/pre>.*/\1/p' | base64 -d >found.json
	[ -s found.json ] || fail "the page could not be inspected: $(<browser.log)"
}

# found FILTER: the filter must hold at both widths. $cells are those of the JSON report.
found() {
	jq -e --slurpfile report report.json --arg text "$text" '
		def near($expected; $margin): [flatten, ($expected | flatten)] |
			(.[0] | length > 0) and (transpose | all(.[0] - .[1] | fabs <= $margin));
		$report[0].cells as $cells | length == 2 and all('"$1"')' found.json >/dev/null ||
		fail "not so: $1"
}

@test "in a browser, the charts show the figures, and hostile words stay words" {
	text='"><script>alert(1)</script></title></svg><img src=//x.invalid onerror=a()>'\''&lt;é'
	invent 3 5 8 "$text"
	contest report --format json out.jsonl >report.json
	render --identities out.jsonl
	inspect

	found '.elements - ["script", "img", "link", "iframe", "object", "use"] == .elements'
	found '.attributes | all(test("^on|src|[^a-zA-Z0-9-]") | not)'
	found '.requests == 0 and .dead_links == 0 and .overflow == 0'
	found '[.ratios[:3][].name] == [range(1; 4) | "ext4:\($text)\(.)"]'
	equal "$(eval "printf '<%s>' $(jq -r '.[0].command' found.json)")" "<contest><run><--label><$text>"
	equal "$(jq -r 'map(.paper) | join(" ")' found.json)" "rgb(255, 255, 255) rgb(18, 22, 27)"

	found '.clipped == 0 and .matrix_bottom < 640'
	found '.rates | near([1, 2, 3] | map(. / 3); 0.02)'
	found '.heat == ["base", "h3", "h4", "h5", "h5"]'
	found '[.ratios[].markers] | near([range(1; 5) as $load | range(1; 4) | 1 + $load * . / 4]; 0.01)'
	found '[.ratios[].interval] | near([$cells[3:][] | .ratio_lo, .ratio_hi]; 0.02)'
	found '[.ratios[].dots] | near([$cells[3:][].times_s | sort[] / 10]; 0.01)'
	found '[.ratios[:3][].shape] | unique | length == 3'
	found '.scatters | near([range(1; 5) as $load | range(1; 4) | ., 1 + $load * . / 4]; 0.06)'
	found '.names == 12'
}

@test "what is unknown is said to be, and is not drawn" {
	render "$FIXTURES/format-1.jsonl"
	row=$(part ratios | grep -F '2 failed')
	contains "$row" ">unknown<"
	lacks "${row#*class=plot}" "marker"
	lacks "$(part ratios)" "class=interval"
	contains "$(part overview)" "<td class=absent><b>n/a</b><small>2 failed"
	contains "$(part tradeoff)" "Unknown: xfs:noatime."
	equal "$(part causes)" ""
	contains "$(part failed)" "xfs:noatime under command_load, round 1: "
	contains "$(part notes)" "<b>quick look: </b>"

	jq -c 'if .status then .status = "failed" | .error = "<no>" else . end' \
		"$FIXTURES/format-1.jsonl" >void.jsonl
	render void.jsonl
	contains "$(<page.html)" "No sample succeeded."
	equal "$(grep -cE 'class=(bar|dot|h[0-9]><b)|<rect class=f' page.html)" 0
}

@test "a job's views choose its charts, whatever it is called" {
	mkdir a b
	contest run -q -n 2 --out out.jsonl --job postmark --dir a --dir b >/dev/null
	sed -i 's/"name":"postmark"/"name":"novel"/' out.jsonl
	render out.jsonl
	equal "$(parts | cut -d ' ' -f 1)" overview-1
	equal "$(part overview | count "class=bar")" 2
	between 2 10 "$(part load | count "class=bar")"
	equal "$(part load | count "class=spread")" 24

	contest run -q -n 1 --out steps.jsonl --job fileops --set fileops.scale=0.001 \
		--set fileops.steps=1-6 --dir a --dir b >/dev/null
	render steps.jsonl
	equal "$(part load | grep 'aria-label=" *1 create' | sed -n 1p | count '<svg class="marker')" 2
}

@test "logs, mails and unlike jobs share a page, which no locale changes" {
	for seconds in 100 101 99; do
		echo "old 90 5 $seconds 0 0 no_load 0 0 $seconds 0 0 0" >>no_load.log
		echo "old 90 5 $((2 * seconds)) 0 0 io_load 1 1 200 0 0 100" >>io_load.log
	done
	printf '%s\n' io_load: "Kernel [runs] Time CPU% Loads LCPU% Ratio" "<i> 3 150 60 4 9 1.50" \
		"dead 1 10 60 0 9 0.00" >mail
	set -- "$FIXTURES/format-1.jsonl" no_load.log io_load.log mail
	render "$@"
	contains "$(part 'ratios-[0-9]')" "<span>old (0.61 log)</span>"
	contains "$(part 'ratios-[0-9]' | grep -F '&lt;i&gt; (posted)')" "<b>1.50×</b>"
	contains "$(part 'ratios-[0-9]' | grep -F 'dead (posted)')" "off the scale"
	set -- "$@" "$FIXTURES/format-1-phases.jsonl"
	render "$@"
	equal "$(count "class=titled><h1>" <page.html) $(count "href=#page-" <page.html)" "4 4"
	equal "$(grep -oE ' id=[a-z0-9-]+' page.html | sort | uniq -d)" ""
	for locale in C C.UTF-8 de_DE.UTF-8; do
		env LC_ALL=$locale contest report --format html "$@" | cmp - page.html
	done
}

@test "a page stays small, however many samples it has" {
	invent 2 45 40 $'\x01'
	render out.jsonl
	between 20000 100000 "$(wc -c <page.html)"
	contains "$(part ratios)" 'ext4:\x011'
	contains "$(part ratios)" "only 40 are drawn"
	equal "$(part ratios | count "<circle")" $((2 * 4 * 40))
}

@test "rows, their order and names, and the columns are as chosen" {
	invent 3 5 2 x
	render --rows=-ext4:x2 --sort=-ratio --rename ext4:x3=third --show-loads b_load,c_load \
		--columns time,stretch out.jsonl
	equal "$(part ratios | grep -oP '(?<=<span>)[^<]+' | paste -sd ' ')" "third ext4:x1 third ext4:x1"
	contains "$(part overview)" "third</th><td class=h4><b>2.50×"
	lacks "$(part overview)$(part tradeoff)$(part load)" "a_load"
	contains "$(part load)" "third</th><td>25.00</td><td>2.50</td></tr>"
}

@test "a starved load is marked in a cell that keeps its colour, and disturbed samples are not called good" {
	results a
	jq -c 'if .target == 1 and .load == 1 then .load_read_bytes = (.load_read_bytes / 10 | floor) else . end |
		if .round == 1 then .monitors = {online_cpus: 2, steal_ns: (.wall_ns / 2)} else . end' a >starving
	render a
	contains "$(part overview)" "<td class=h3><b>1.50×"
	render starving
	contains "$(part overview)" "<td class=h3><b>1.50×</b><small>1.49-1.51</small><small class=starved>▼2.72 MB/s</small><i style=width:9%>"
	equal "$(part overview | count "class=starved")" 2
	contains "$(part overview)" "<td class=h5><b>4.00×"
	equal "$(part load | count "1 disturbed")" 6
}

@test "a goal is a line across the chart of job against load, and many loads wrap the matrix" {
	results a
	render a
	equal "$(count "class=goal" <page.html) $(count '"heat wraps"' <page.html)" "0 0"
	render --goal 'ratio<3' a
	equal "$(part tradeoff | count "class=goal")" 1

	jq -c 'if .plan then .plan.loads += [range(6) as $i | .plan.loads[1] | .name = "more\($i)_load"]
		elif .load == 1 then range(7) as $i | .load += $i | .number += 100 * $i else . end' a >many
	render many
	contains "$(part overview)" '"heat wraps"'
	equal "$(part overview | count "<small>more5_load</small><b>")" 3
}

@test "each cell's waits are a stacked bar" {
	results a
	with_waits a 'vfs_write;<b>;wait_transaction_locked' >waiting
	render waiting
	contains "$(part causes)" "<span>waiting for the journal</span>"
	equal "$(part causes | count "<title>waiting for the journal</title>")" 6
	equal "$(part causes | count "<b>75%</b>")" 6
}
