#!/usr/bin/env bats
# The command line, logs and posted tables of contest 0.61.
# bats file_tags=sanitized,unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

# configured_tree SECONDS: a tree whose build takes that long. It notes its calls in ../calls.
configured_tree() {
	echo CONFIG_A=y >.config
	echo built >precious.o
	cat >Makefile <<-EOF
		clean: ; rm -f *.o; echo clean >>$WORK/calls
		bzImage vmlinux: ; test ! -e a.o; touch a.o; sleep $1; echo build >>$WORK/calls
	EOF
}

@test "a configured tree is built from a copy, and logged in 13 fields" {
	configured_tree 0.6
	contest -k old -n 1 -c -b -R new/report noload process_load 2>"$WORK/progress"
	contains "$(cat "$WORK/progress")" "[##########          ] [1/2]"
	contest -cn1 -k new -r process_load >printed
	equal "$(xargs <"$WORK/calls")" "clean build clean build clean build clean build"
	equal "$(cat precious.o)" built
	equal "$(cut -d' ' -f1,4,7,10 process_load.log | xargs)" "old 1 process_load 1 new 1 process_load 1"
	equal "$(awk 'NF == 13 && $5 > 0 && $13 > 0' process_load.log | wc -l)" 2
	equal "$(cut -f1,2,6 printed | sed -n '4p;6,7p' | xargs)" "old 1 1 1.00 Kernel[runs] Time Ratio new 1 1 1.00"
	equal "$(grep -v '^new' printed)" "$(cat new/report)"
	equal "$(contest -r)" "$(cat printed)"

	# The results files hold the same samples, exactly.
	contest report --format json . results >report.json
	equal "$(jq -c '[.cells[] | [.origin, .runs]] | [length, unique]' report.json)" '[4,[["results",1]]]'
	contains "$(contest report --format classic results | grep '^old')" \
		$'\t'"$(jq 'first(.cells[] | select(.label == "old")).time_s + 0.0005' report.json | cut -c1-3)"
}

@test "the 0.61 options become those of contest run" {
	configured_tree 0
	# On a small filesystem, the files shrink from the size of memory.
	need_root
	mkdir ../mnt
	mount -t tmpfs -o size=200M none ../mnt
	mkdir ../mnt/one ../mnt/two
	echo precious >../mnt/one/dump
	contest -d -c -n 1 -t ../mnt/one/dump -o ../mnt/two/dump io_load io_other 2>debug
	contains "$(head -n 1 debug)" "--cache=warm --runs=1 --set=io_load.size=ram-or-less --load-dir=io_load=../mnt/one"
	contains "$(cat debug)" "io_load has room for"
	contest report --format json --identities results >report.json
	equal "$(cell io_load load_dir) $(cell io_other load_dir)" "$WORK/mnt/one $WORK/mnt/two"
	near "$(cell io_other time_s) / $(cell no_load time_s)" "$(cell io_other ratio)"
	equal "$(cat ../mnt/one/dump) $(find ../mnt/one ../mnt/two -mindepth 1)" "precious ../mnt/one/dump"

	contest -p -c -n 1 -t ../mnt/one/dump -o ../mnt/two/dump io_load io_other
	equal "$(cat ../mnt/one/dump)" precious
	equal "$(find ../mnt -type f | sort | xargs)" \
		"../mnt/one/.contest-kept-io_load/last/file ../mnt/one/dump ../mnt/two/dump"
	equal "$(ls -A ../mnt/two)" dump
	exits 0 "exists, so this run's files are not kept" contest -p -c -n 1 -t ../mnt/one/dump io_load
	rm -r ../mnt/*
}

@test "a file that contest did not make is neither added to nor replaced" {
	exits 2 "not the top of a configured kernel tree" contest -n 1 io_load
	exits 2 "there are no logs" contest -r
	configured_tree 0
	echo "my notes" | tee notes >no_load.log
	exits 2 "no_load.log:1: a line of a 0.61 log has 13 fields" contest no_load
	rm no_load.log
	exits 2 "notes exists and is not a report" contest -R notes no_load
	exits 2 "must be one word" contest -k 'a b' no_load
	exits 2 "io_other needs -o" contest io_other
	mkfifo ../fifo
	exits 2 "neither a file nor a directory" contest -t ../fifo io_load
	exits 2 "unknown option -z" contest -z
	equal "$(find . -mindepth 1 -printf '%P\n' | LC_ALL=C sort | xargs) $(cat notes)" ".config Makefile notes precious.o my notes"
}

@test "a failed build is not logged" {
	configured_tree '0; exit 1'
	exits 1 "1 sample failed" contest -c -n 1 no_load
	[ ! -e no_load.log ]
}

@test "our own text, classic and mail reports read back" {
	results=$BATS_TEST_DIRNAME/../fixtures/format-1.jsonl
	rows='.cells | sort_by(.load, .row)[] | [.load, .row, .runs, (.ratio | values | . * 100 | round)]'
	for format in text mail classic; do
		contest report --format $format "$results" >short
		exits 0 "" contest report short
		equal "$ERR" ""
		contest report --details --format $format "$results" >posted
		exits 0 "" contest report --format json posted
		equal "$ERR" ""
		equal "$(jq -c "$rows" <<<"$OUT")" "$(contest report --format json "$results" | jq -c "$rows")"
	done
	equal "$(contest report posted "$results" | grep -cE '^(read_load|ext4:noatime .* posted$)')" 5
}

# logs_give_their_report DIRECTORY
logs_give_their_report() {
	cd "$1" || return
	contest -r | cmp - expected-report.txt
	contest report --format classic . ./io_load.log | cmp - expected-report.txt
}

# mails_give_their_rows DIRECTORY
mails_give_their_rows() {
	for mail in "$1"/*.txt; do
		exits 0 "" contest report --format csv "$mail"
		equal "$ERR" ""
		awk -F, -v OFS=, '{ print $5, $1, $6, $7, $8, $9, $10, $11 }' <<<"$OUT" |
			diff - "${mail%.txt}.expected.csv"
	done
}

@test "logs give the report of 0.61, and posted tables their rows" {
	logs_give_their_report "$BATS_TEST_DIRNAME/../fixtures/logs"
	mails_give_their_rows "$BATS_TEST_DIRNAME/../fixtures/mails"
}

@test "the logs that 0.61 read give the report that it printed, and the list's own mails their rows" {
	need_samples
	logs_give_their_report "$SAMPLES/contest-0.61-logs"
	mails_give_their_rows "$SAMPLES/mails"
}
