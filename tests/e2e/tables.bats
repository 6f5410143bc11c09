#!/usr/bin/env bats
# Choosing rows and columns, the reference, bars and Markdown; and that text stays text.
# bats file_tags=sanitized,unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"
# shellcheck source=tests/e2e/tables.bash
source "$BATS_TEST_DIRNAME/tables.bash"

BTRFS=btrfs:noatime,compress=zstd

# shown COLUMNS OPTION...: the CSV's rows on one line, without quotes and needless zeros.
shown() {
	contest report --format csv --columns "$@" | sed -E '1d; s/"//g; s/\.0+(,|$)/\1/g; s/(\.[0-9]*[1-9])0+(,|$)/\1\2/g' |
		paste -sd' '
}

# on_terminal VARIABLE=VALUE...: the report of the file "a".
on_terminal() {
	script -qec "env -u NO_COLOR -u LC_ALL -u LC_CTYPE -u COLUMNS $* contest report a" /dev/null </dev/null | tr -d '\r'
}

@test "rows and loads are chosen, ordered and sorted, and keep their ratios" {
	results a
	equal "$(shown fs,ratio --show-loads -no_load --rows "xfs,$BTRFS,ext*" a)" "xfs,1.5 $BTRFS,4 ext4,2"
	equal "$(shown load,time --show-loads io-load,no_load --rows -btrfs --rows -XFS a)" "io_load,80 no_load,40"
	equal "$(shown time --sort -ratio a)" "60 50 40 200 80 90"
	equal "$(shown ratio --sort runs,fs --show-loads io_load a)" "4 2 1.5"
	equal "$(shown fs --sort -time --show-loads command_load "$FIXTURES/format-1.jsonl")" "ext4:noatime xfs:noatime"
	equal "$(contest report --format classic --sort ratio --show-loads io_load a | cut -f 6 | xargs)" "io_load: Ratio 1.50 2.00 4.00"
	exits 2 "--rows: there is no row \"zfs\"; there are ext4, old, xfs, $BTRFS" contest report --rows xfs,zfs a
	exits 2 "there are no_load, io_load" contest report --show-loads io_lode a
	exits 2 "nothing to show" contest report --rows '-*' a
	exits 2 '--sort: there is no column "tiem"; there are runs, time,' contest report --sort -tiem a
}

@test "findings and caveats stay true of a selection" {
	results a
	text=$(prose --rows xfs,ext4 a)
	contains "$text" " 30.6 b Note: "
	contains "$text" "some rows or loads are not shown"
	lacks "$text" btrfs
	lacks "$(prose --rows xfs a)" "share a letter"
	contains "$text" "first on ext4: 80.00 s, against 90.00 s on xfs."
	jq -c 'if .number == 1 then .wall_ns *= 2 else . end' a >wild
	contains "$(prose --details --show-loads io_load wild)" "Note: outliers (ext4)"

	# By themselves the two differ; among many comparisons, that much can be chance.
	jq -c 'select(.load != 1 and .target != 2) | if .wall_ns then .wall_ns =
		1e8 * [[390, 400, 410, 395, 405], [425, 405, 415, 420, 410]][.target][.round - 1] else . end' a >two
	contains "$(prose two)" "finishes first on ext4"
	for run in c d e f g h i j k; do
		sed "s/\"run\":\"a\"/\"run\":\"$run\"/; s/\"scale\":\"0.05\"/\"scale\":\"$run\"/" two >>others
	done
	lacks "$(prose --rows xfs,ext4 two others)" "finishes first"
}

@test "columns are chosen in every format that has any to choose" {
	results a
	contains "$(prose --columns ratio,time_ci,fs_type a)" "Filesystem Ratio TimeCI fs_type ext4 1.00 39.9"
	contains "$(prose --details --columns -cpu,lcpu,loads,+stretch a)" "Filesystem [runs] Time Ratio 95%CI MB/s RateCI SD% Stretch "
	contains "$(prose --format markdown --columns time a)" "| Filesystem | Time | |"
	equal "$(contest report --format csv --columns fs,CPU%,ci a | head -n 1)" fs,cpu_pct,ratio_lo,ratio_hi
	equal "$(contest report --format json --columns fs,time a | jq -c "$PLAIN_NUMBERS | .cells[0]")" '{"fs":"ext4","time_s":40}'
	exits 2 "--columns does not apply to --format classic" contest report --format classic --columns time a
	exits 2 "needs --reference" contest report --columns rel a
}

@test "renaming reaches every name, and never merges" {
	results a
	results b '.kernels[0].label = "new"'
	equal "$(shown label,fs,row --rename old=base --rename "$BTRFS=z=1" --rows btrfs --show-loads no_load a b)" \
		"base,z=1,base z=1 new,z=1,new z=1"
	equal "$(shown row,time --rename 'new xfs=it' --rows 'new xfs' a b)" "it,60 it,90"
	equal "$(shown fs,time --rename xfs=ext4 --rename ext4=xfs --rows xfs a)" "xfs,40 xfs,80"
	equal "$(contest report --format json --rename old=base a | jq -r '.runs[0].kernels[0].label')" old
	exits 2 "never merged" contest report --rename old=new a b
	exits 2 "never merged" contest report --rename xfs=ext4 a
	exits 2 "never merged" contest report --rename 'old xfs=new xfs' a b
	exits 2 'there is no row "odl"' contest report --rename odl=x a
	exits 2 "give OLD=NEW" contest report --rename old a
}

@test "the reference has an interval, may be hidden, and is never on another machine" {
	results a
	results b '.kernels[0].label = "new"'
	results c '.machine.host = "far"'
	equal "$(shown reference,rel --reference ext4 --rows -ext4 --sort -rel a)" "ext4,1.5 ext4,1.25 ext4,2.5 ext4,1.125"
	contains "$(prose --reference ext4 a)" " 1.00 - a xfs 5 60.00 0.9 59.9-60.1 1.50 1.49-1.51 c "
	equal "$(shown reference --reference old --rows 'new xfs' a b)" "old xfs old xfs"
	equal "$(shown host,rel --reference 'vm ext4' --rows xfs --show-loads no_load a c)" "HOST1,1.5 HOST2,"
	equal "$(shown reference --reference ext4 --rows xfs --show-loads no_load a c)" "HOST1 ext4 HOST2 ext4"
	contains "$(prose --reference ext4 a c)" "only against a reference on its own machine"
	contains "$(prose --rows 'vm ext4,far xfs' a c)" "the job is slowed least on HOST2 xfs"
	equal "$(shown differs_from --identities --rows 'vm ext4,vm xfs,far xfs' a c)" "vm xfs vm ext4  vm xfs; far xfs vm ext4 vm ext4"
	exits 0 "has no column for --reference" contest report --format classic --reference xfs a
}

@test "unlike jobs, sizes and machines are never averaged silently" {
	results a
	results b
	equal "$(shown runs --rows xfs --show-loads io_load a b)" 10
	for change in '.plan.job.name = "kernel"' '.plan.job.params.scale = "2"' '.plan.make_jobs = 1' \
		'.plan.loads[1].params.size = "1G"' '.plan.targets[1].size_bytes *= 2' '.machine.host = "far"' \
		'.machine.cpu = "Xeon"' '.kernels[0].memory_bytes /= 2'; do
		results b "$change"
		equal "$change: $(shown runs --rows '*xfs*' --show-loads io_load a b)" "$change: 5 5"
	done
	results a '.plan.job.tree.bytes = 1000'
	results b '.plan.job.tree.bytes = 2000'
	exits 0 "tree changed its size" contest report a b
	contains "$OUT" "Note: unlike trees"
}

@test "run refuses a report that cannot be made, before it measures" {
	refused '--rows: there is no row "zfs"' --rows zfs
	refused "there are no_load, read_load" --show-loads io_load read_load
	refused "--reference: there is no row" --reference zfs
	refused "--rename: there is no row" --rename zfs=x
	refused "there is no column" --sort transactions_per_s
	refused "does not apply to --format postmark" --job postmark --format postmark --columns time
	contest run --dry-run --job postmark --sort transactions_per_s >/dev/null
	equal "$(contest run -q -n 1 --command true --label a --rename a=b --rows b --reference a --format csv \
		--columns label,rel | xargs)" "label,relative b,1.00000"
	mkdir a b
	exits 0 "this is the whole report" contest run -q -n 1 --command true --dir a --dir b --shard 1/2 --rows '*/a,*/b'
	contains "$OUT" "no_load:"
}

@test "a terminal gets bars that fit it, and nothing else depends on the environment" {
	results a '.plan.targets[2].mount_options = ""'
	plain=$(on_terminal TERM=dumb LANG=C.UTF-8 COLUMNS=106)
	lacks "$plain" $'\033'
	equal "$(grep -o '#*$' <<<"$plain" | awk '{ print length }' | xargs)" "21 31 26 16 12 31"
	equal "$(wc -L <<<"$plain")" 106
	contains "$(on_terminal TERM=xterm LANG=C.UTF-8 COLUMNS=106)" $'\033[36m████████\033[33m███████▌\033[0m'
	plain=$(on_terminal TERM=xterm LANG=C.UTF-8 NO_COLOR=1 COLUMNS=106)
	contains "$plain" '  ███████████▋'
	lacks "$plain" $'\033'
	contains "$(on_terminal TERM=xterm LANG=C.UTF-8 LC_ALL=C COLUMNS=106)" '#####'
	lacks "$(on_terminal TERM=dumb COLUMNS=70)" '#'

	localedef -i de_DE -f ISO-8859-1 "$PWD/de_DE" || skip "needs locales"
	equal "$(LOCPATH=$PWD env LC_ALL=de_DE printf %.1f 1)" 1,0
	for format in text classic mail markdown csv json; do
		set -- contest report --format "$format" --rename xfs=É --sort row a
		equal "$(LOCPATH=$PWD env LC_ALL=de_DE COLUMNS=30 TERM=xterm "$@")" "$(env LC_ALL=C.UTF-8 "$@")"
	done
}

@test "Markdown renders for every job, and a label stays text in it" {
	command -v cmark-gfm >/dev/null || skip "needs cmark-gfm"
	label='a|b \|c *d* _e_ `f` <img> &amp; [g](h) ~i~ @j #1 :k: www.l.org http://m $n$'
	results a ".kernels[0].label = $(jq -n --arg text "$label" '$text') | .command += [\"\`\`\`\"]"
	results b
	for job in "postmark --set postmark.number=20 --set postmark.transactions=20" "fileops --set fileops.scale=0.001 --set fileops.steps=1-3"; do
		# shellcheck disable=SC2086
		contest run -q -n 1 --cache warm --out "${job%% *}" --job $job >/dev/null
	done
	contest report --format markdown --explain a b postmark fileops "$FIXTURES/format-1-phases.jsonl" >report.md
	html=$(cmark-gfm --unsafe -e table -e strikethrough -e autolink report.md)
	equal "$(grep -oE '<[a-z][a-z0-9]*' <<<"$html" | LC_ALL=C sort -u | tr -d '<' | xargs)" \
		"code h2 h3 li p pre table tbody td th thead tr ul"
	equal "$(grep -c '<table>' <<<"$html")" "$(grep -c '^| ---' report.md)"
	text=$(sed 's/<[^>]*>//g; s/&lt;/</g; s/&gt;/>/g; s/&amp;/\&/g' <<<"$html")
	contains "$text" $'\n'"${label/\\/\\x5c} xfs"$'\n5\n90.00\n'
	for part in "finishes sooner on" "share a letter" "<li>quick look" "Median milliseconds" \
		"First pass, cold" "Transactions" "Stalled%" "<code>@j</code> <code>#1</code> <code>:k</code>:"; do
		contains "$html" "$part"
	done
}

@test "no label drives a terminal or a spreadsheet" {
	results a '.kernels[0].label = " =1;@x\u001b[2J\u009b" | .plan.loads[1].params.size = "\u001b]0;"'
	results b
	for format in text classic mail markdown csv; do
		equal "$format $(contest report --format "$format" --explain a b | grep -cE $'\033|\xc2\x9b')" "$format 0"
	done
	equal "$(shown label --rows xfs --show-loads no_load a)" "' =1;'@x\\x1b[2J\\xc2\\x9b"
	exits 2 '\x1b[2J' contest report --rows zfs a
}

@test "a failed write is an error in every format, and so is a closed pipe" {
	results a
	for format in text classic mail markdown csv json; do
		exits 1 "cannot write to standard output: No space" sh -c 'contest report --format "$0" a >/dev/full' "$format"
	done
	exits 1 "cannot write to standard output" sh -c 'contest report a >&-'
	mkfifo pipe
	exits 1 "Broken pipe" bash -c 'trap "" PIPE; exec 8<>pipe 9>pipe 8<&-; contest report a >&9'
	exits 1 "Broken pipe" bash -c 'exec 8<>pipe 9>pipe 8<&-; contest run -q -n 1 --command true >&9'
}

@test "on a terminal the last screen is the answer" {
	cp "$FIXTURES/0.5.0-four-filesystems.jsonl" a
	screen=$(on_terminal TERM=dumb COLUMNS=80 | tail -n 20)
	contains "$screen" "Linux 6.1.176 (UML"
	contains "$screen" $'\nio_load    2.60      2.27  1.73  1.81\n'
	contains "$screen" "finishes sooner on jfs and xfs"
}
