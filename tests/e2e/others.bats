#!/usr/bin/env bats
# Rows from other systems: PostMark's reports, CSV and scripts/wc-scan; and following up a mail.
# bats file_tags=sanitized,unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"
# shellcheck source=tests/e2e/tables.bash
source "$BATS_TEST_DIRNAME/tables.bash"

# rows COLUMNS PATH...
rows() {
	contest report --format json --columns "$@" |
		jq -r '.cells[] | [.[] | if type == "number" then . * 100 | round / 100 else . end] | join("|")'
}

@test "PostMark's reports in a mail are rows, with their own counts" {
	reports=$FIXTURES/postmark-reports.txt
	equal "$(rows label,job_params,time_s,transactions_per_s,origin "$reports")" \
		"FreeBSD 14, UFS|number=1000, transactions=6000|20|400|posted
Linux 6.1, xfs|number=1000, transactions=6000|5|2000|posted"
	lacks "$(prose "$reports")" "unlike its heading"
	sed '1s/1000/100/' "$reports" >wrong
	contains "$(prose --details wrong)" "it counts 1000 files, unlike its heading"
	sed '/2950 read/d' "$reports" >torn
	exits 2 "torn:5: this report of PostMark lacks some of its lines" contest report torn
}

@test "PostMark's reports are read from a mail of the list" {
	need_samples
	equal "$(rows label,job_params,time_s,transactions_per_s "$SAMPLES/faults/postmark-reports.txt")" \
		"NetBSD 9.3, FFS with logging|number=4000, transactions=20000|40|625
Linux 5.10, ext4|number=4000, transactions=20000|16|2000"
}

@test "the real PostMark's two layouts join the variant with their counts, and no other" {
	need_programs postmark
	measure -n 1 --job postmark --set postmark.transactions=300 --vary postmark.number=200,700
	{ echo "Debian:" && printf '%s\n' "set number 700" "set transactions 300" run "set report terse" run \
		"set number 900" run quit | postmark; } >theirs
	text=$(prose theirs out.jsonl)
	[[ $text == *"number=700 1 "*"Debian number=700 1 "*"Debian #2 number=700 1 "*"Job: postmark (number=900, transactions=300)"* ]] ||
		fail "$text"
	contains "$text" "posted, rough, as its seconds are whole"
}

@test "contest reads its own PostMark reports and CSV back, and tests them against nothing" {
	sed 's/"verbose"/"terse"/' "$FIXTURES/0.2.0-postmark.jsonl" >terse.jsonl
	expected=$(rows fs,job_params,runs,created_alone,transactions "$FIXTURES/0.2.0-postmark.jsonl")
	for file in "$FIXTURES/0.2.0-postmark.jsonl" terse.jsonl; do
		contest report --format postmark "$file" >back
		equal "$(rows fs,job_params,runs,created_alone,transactions back | sed s/=terse/=verbose/)" "$expected"
	done
	contest report --format postmark "$FIXTURES/0.2.0-postmark.jsonl" >back
	between 33.08 33.12 "$(rows read_mib_per_s back | head -n 1)" "$(rows read_mib_per_s "$FIXTURES/0.2.0-postmark.jsonl" | head -n 1)"
	results a
	contest report --format csv a >a.csv
	equal "$(rows label,fs,load,runs,time_s,ratio,ratio_lo a.csv)" "$(rows label,fs,load,runs,time_s,ratio,ratio_lo a)"
	equal "$(prose a a.csv | grep -o 'Job: ' | wc -l)" 1
	equal "$(contest report --format json a a.csv | jq -c .findings)" "$(contest report --format json a | jq -c .findings)"
	equal "$(rows origin,differs_from a a.csv | grep '^posted' | sort -u)" "posted|"
}

# reads_back FILE: in every form, its report gives the same rows and no warning.
reads_back() {
	local expected options
	expected=$(names "$1")
	for options in mail "mail --details" "text --explain" markdown; do
		# shellcheck disable=SC2086
		contest report --format $options "$1" >back
		exits 0 "" names back
		equal "$ERR$OUT" "$expected"
	done
}

names() {
	contest report --format json "$1" | jq -r '.cells[] | select(.row != "other-disk") |
		"\(.load) \(.row) \(.runs) \(.time_s + 0.5001 | floor)"' | sort
}

@test "contest reads its own reports back, short or detailed, and a reply shows no row twice" {
	for study in 0.2.0-postmark 0.5.0-four-filesystems 0.5.0-protection 0.5.0-schedulers; do
		reads_back "$FIXTURES/$study.jsonl"
		for details in "" --details; do
			contest report --format mail $details "$FIXTURES/$study.jsonl" >thread
			exits 0 "" contest report --format mail --reply-to thread "$FIXTURES/$study.jsonl"
			lacks "$ERR$OUT" "(new)"
			lacks "$OUT" "posted"
		done
	done
	contest report --format mail --details "$FIXTURES/format-1.jsonl" >wrapped
	exits 0 "" rows load wrapped
	equal "$ERR$(grep -c command_load <<<"$OUT")" 2
	equal "$(rows load,ratio,ratio_lo,load_rate thread | sed -n '1p; 5p')" \
		$'no_load|1||\nio_load|46.71|39.4|132'
}

@test "the commit job's latencies and the verdicts on a goal are read back" {
	measure -n 3 --job commit --set commit.duration=0.2s --set commit.pace=600 --set io_load.size=1M \
		--vary io_load.rate=1M,2M --goal 'commit_p50_ms<1000' io_load
	contest report --format mail out.jsonl >back
	exits 0 "" rows load,commit_p50_ms back
	equal "$ERR$(grep -cE '^(no|io)_load\|[0-9]' <<<"$OUT")" 3
}

@test "names that a mail has cut short or quoted are read back whole" {
	for options in "noatime,nodiratime,data=journal,commit=300,journal_async_commit,barrier=" \
		"$(printf 'x%.0s' {1..150})" "a b <c> *d* 7 e"; do
		results long '.plan.targets[].mount_options = "'"$options"'1"'
		reads_back long
	done
}

@test "a posted command names a built kernel's commit, but neither its tree nor its branch" {
	results built '.command = ["contest", "run", "--guest", "uml:../ann/linux@ann-fix"] |
		.kernels[0] += {image: "/home/ann/.cache/linux", commit: "0123456789ab"}'
	text=$(prose --format mail --details built)
	[[ $text =~ --guest\ uml:PATH[0-9]@0123456789ab ]] || fail "$text"
	lacks "${text//cannot/}" "ann"
}

@test "a mail of contest 0.5.0 is read, without a warning about its other tables" {
	exits 0 "" rows load,label,time_s,ratio,load_rate "$FIXTURES/0.5.0-protection.mail"
	equal "$ERR$(wc -l <<<"$OUT") $(sed -n 3p <<<"$OUT")" "10 io_load|io_max=none dirty_ratio=20|30.18|41.49|130"
}

@test "CSV reads alike however a spreadsheet saved it, or says what is wrong" {
	for text in 'label,job,time_s\n"a, b",make,1234.5' '\xef\xbb\xbfMy times;;\r\n;;\r\n Label ;JOB;Time\r\na, b;make;1.234,5\r\n;;\r\n' \
		'sep=\t\ntime_s\tlabel\tjob\t\n"1,234.5"\ta, b\tmake\t\n' '"label","job","time_s"\n\n"a, b", make ,"1234,5 s"\nlabel,job,time_s\n'; do
		printf '%b' "$text" >in.csv
		equal "$(rows label,job,load,runs,time_s in.csv)" "a, b|make|no_load||1234.5"
	done
	while IFS='|' read -r text words; do
		printf 'label,job,time_s\n%b\n' "$text" >in.csv
		exits 2 "in.csv:2: $words" contest report in.csv
	done <<-'EOF'
		a,make,"1,234"|time_s: the comma in "1,234" may mark decimals or thousands
		a,make,1,5|this row has 4 fields and the titles 3
		a,make,soon|time_s: "soon" is not a number
		a,make,0|"0" cannot have been measured
		a,,1|this row has no job
		"a,make,1\nb,make,2|a quote is never closed
	EOF
	printf 'label,time_s\na,1\n' >in.csv
	exits 2 "label,job,time_s" contest report in.csv
	printf 'label;job;time_s\na;make;1.234\nb;make;987,5\n' >in.csv
	exits 2 'in.csv:2: time_s: the point in "1.234" may mark' contest report in.csv
}

@test "CSV keeps its rows after prose, its units, its unknowns and its marks, or is refused" {
	while IFS='|' read -r text expected; do
		printf '%b\n' "$text" >in.csv
		exits 0 "" rows label,load,time_s,ratio in.csv
		equal "$ERR$(paste -sd' ' <<<"${OUT//|no_load/}")" "$expected"
	done <<-'EOF'
		label,job,time_s\na,make,4\n\nThe other box,\nwith 4,000 files, 2 disks, and xfs:\nb,make,3.0E+00\n\nAnd:\nc, make, 2 s|a|4| b|3| c|2|
		label,job,Time (ms)\na,make,4500\nb,make,3 s|a|4.5| b|3|
		label,job,time_ms\na,make,4500|a|4.5|
		label,job,Time_US\na,make,4500000|a|4.5|
		label,job,time_ms,time_s\na,make,1,4.5|a|4.5|
		label,job,Time [min],Ratio (x)\na,make,1.5,2x|a|90|2
		time,label,job,time_s\n1798880000,a,make,4.5|a|4.5|
		label;job;time_s\na;make;1.250\nb;make;4.5|a|1.25| b|4.5|
		label;job;time_s\na;make;1,250\nb;make;4|a|1.25| b|4|
		"","label","job","load","time_s","ratio"\n"1","none","make",NA,4,NA\n"2","b","make",NA,3,1.5|none|4| b|3|1.5
		label,job,time_s,ratio\na,make,4,#N/A\nb,make,3,#DIV/0!\nc,make,2,NaN|a|4| b|3| c|2|
	EOF
	while IFS='|' read -r text words; do
		printf '%b\n' "$text" >in.csv
		exits 2 "in.csv:2: $words" contest report in.csv
	done <<-'EOF'
		label;job;time_s\nNetBSD 9.3;make;1.250\nb;make;4|time_s: the point in "1.250" may mark
		label;job;time_s\na;make;1,250\nb;make;4.5|time_s: the comma in "1,250" may mark
		label,job,Time (jiffies)\na,make,4|time_s: "jiffies" in the title is no unit
		label,job,time_s,CPU (s)\na,make,4,3|cpu_pct: "s" in the title is no unit
		label,job,time_s\na,make,4%|time_s: "4%" is not a number
		time,label,job,Time (s)\n7,a,make,4|two columns are called "time"
		time,label,job,elapsed\n1798880000,a,make,4|"1798880000" cannot have been measured
	EOF
}

TERSE='16 10 2000.00 876.25 1000.00 1002.00 998.00 1000.00 876.25 2020.00 998.00 3932160.00 5505024.00'

@test "neither a prompt nor what PostMark shows names a row" {
	printf '%s\n' "ext4:" "/home/ann/x # postmark" "box:~ # cd x" "bash-5.2$ ./pm" "box% pm" "# cd /home/ann" \
		"# postmark /home/ann/a.cfg" "➜ x postmark" "$TERSE" "Linux #2, 50% full, postmark 1.5:" "$TERSE" >pasted
	equal "$(rows label pasted)" $'ext4\nLinux #2, 50% full, postmark 1.5'
	need_programs postmark
	mkdir a b
	{ echo "xfs:" && printf '%s\n' "set location a" "set location +b" "set subdirectories 2" "set read 4096" \
		"set buffering false" "set bias create 6" show run quit | postmark; } >theirs
	equal "$(rows label,job_params theirs)" "xfs|number=500, transactions=500, size=500-10000, seed=42, subdirectories=2, \
read=4K, write=512, buffering=false, bias_read=5, bias_create=6"
	measure -n 1 --job postmark --set postmark.subdirectories=2 --set postmark.read=4096 \
		--set postmark.buffering=false --set postmark.bias_create=6
	equal "$(prose theirs out.jsonl | grep -o 'Job: ' | wc -l)" 1
}

@test "PostMark's reports of other settings get other tables" {
	while IFS='|' read -r text expected; do
		tr ';' '\n' <<<"${text//REPORT/$TERSE}" >pasted
		equal "$(rows job_params pasted | sed 's/.*transactions=20000,* *//' | paste -sd';')" "$expected"
	done <<-'EOF'
		set size 10 500;REPORT;set size 9;REPORT|size=10-500;size=9-9
		set size 1 2;run;set seed 7;run;quit;PostMark v1.51;REPORT;REPORT|size=1-2;size=1-2, seed=7
		set size 1 2;PostMark v1.51;REPORT;PostMark v1.51;REPORT|size=1-2;size=1-2
		PostMark v1.51;pm>set size 1 2;pm>run;REPORT;PostMark v1.51;pm>run;REPORT|size=1-2;
	EOF
}

@test "a reply answers the mail and not a patch in it, and keeps every id as it was" {
	results all
	parent() { contest report --format mail --reply-to "$1" all | sed -n '2,/^$/p' | tr -d '\n'; }
	patch=$'From 0a1b Mon Sep 17 00:00:00 2001\nSubject: [PATCH] x\nMessage-ID: <patch@x>\n'
	printf '%s\n' 'Subject: a' 'Message-ID: <1.git.a@box.(none)> (by <b@x>)' 'References: <a..b@[::1]>,' \
		' <no-domain> <=?utf-8?q?a?=@X>' '' "$patch" >one
	expected='In-Reply-To: <1.git.a@box.(none)>References: <a..b@[::1]> <no-domain> <=?utf-8?q?a?=@X> <1.git.a@box.(none)>'
	equal "$(parent one)" "$expected"
	printf '%s\n' 'From a Mon Jan  1 10:00:00 2024' 'Subject: first' '' 'From b Mon Jan  1 11:00:00 2024' | cat - one >box
	equal "$(parent box)" "$expected"
	printf '%s\n' "$patch" "${patch//patch@/last@}" >series
	equal "$(parent series)" "In-Reply-To: <last@x>References: <last@x>"
}

@test "one mail may hold CSV and PostMark's reports, and nobody's address names a row" {
	cat >thread <<-EOF
		On Monday, A <a@example.org> wrote:
		> $TERSE
		> label,kernel,job,Time (s)
		> SunOS,5.11,make,1.4125E+03

		zfs: $TERSE

		Regards, and thanks, A
	EOF
	exits 0 "" rows label,job_params,time_s thread
	equal "$ERR$OUT" "SunOS||1412.5
unknown|number=4000, transactions=20000|16
zfs|number=4000, transactions=20000|16"
	lacks "$(contest report --format html thread)" "Linux 5.11"
}

@test "wc-scan gives one table under three shells, apart from contest's own scan" {
	need_programs dash busybox ksh time
	mkdir "a tree" bin
	seq 3000000 >"a tree/it's \"odd\" *"
	echo total >"a tree/total"
	bytes=$(cat "a tree"/* | wc -c)
	script=$BATS_TEST_DIRNAME/../../scripts/wc-scan
	dash "$script" -n 2 -c 'echo >>cooled' "a tree" >all.csv
	busybox sh "$script" -n 1 -l '=busy, "box"' -c true "a tree" >>all.csv
	# As on a system whose date has no %N.
	printf '#!/bin/sh\necho N\n' >bin/date
	chmod +x bin/date
	PATH=$PWD/bin:$PATH ksh "$script" -n 1 -l ksh -c true "a tree" >>all.csv
	equal "$(rows label,job,job_params,runs all.csv) $(wc -l <cooled)" "$(uname -srm)|wc|files=2, bytes=$bytes, first=cold|2
=busy, \"box\"|wc|files=2, bytes=$bytes, first=cold|1
ksh|wc|files=2, bytes=$bytes, first=cold|1 2"
	text=$(prose all.csv "$FIXTURES/0.2.0-scan.jsonl")
	[[ $text == *"Job: scan "*"Job: wc "*"not contest's scan"*"cold_s warm_s"* ]] || fail "$text"

	chmod -R a+rX "a tree"
	exits 0 "may not be cold" as_user sh -s "a tree" <"$script"
	contains "$OUT" "first=unemptied"
	chmod 0 "a tree/total"
	exits 2 "not all of" as_user sh -s "a tree" <"$script"
}

@test "a follow-up joins the thread, marks the new rows and speaks only of them" {
	results all '.plan.targets[2].mount_options = ""'
	jq -c 'select(.target != 2)' all >first
	{
		printf 'Message-ID: <2@example.org>\nReferences: <0@example.org>\n <1@example.org>\n'
		printf 'Subject: =?utf-8?q?caf=C3=A9?= =?utf-8?q?=0ABcc:_x@example.org?=\n'
		contest report --format mail first | tail -n +2
	} >thread
	contest report --format mail --reply-to thread all >reply
	equal "$(LC_ALL=C grep -cvE '^[ -~]*$' reply) $(grep -c '^Bcc' reply)" "0 0"
	[[ $(head -n 1 reply) == "Subject: Re: =?"* ]] || fail "$(head -n 1 reply)"
	contains "$(sed '/^$/q' reply | xargs)" "In-Reply-To: <2@example.org> References: <0@example.org> <1@example.org> <2@example.org>"
	equal "$(sed -nE 's/  +5 +[0-9].*//p' reply | paste -sd,)" "ext4,xfs,btrfs (new),ext4,xfs,btrfs (new)"
	contains "$(sed '1,/^$/d' reply | sed '/^$/q')" "btrfs (new)"
	contains "$(contest report --format mail --reply-to thread first)" "No measured row is new"

	jq -c 'select((.target // 2) == 2)' all >mine
	contest report --format mail --reply-to thread mine >reply
	equal "$(sed -nE 's/  +5 +[0-9].*//p' reply | head -n 3 | paste -sd,)" "btrfs (new),ext4,xfs"
	equal "$(rows label reply | head -n 1)" btrfs
	exits 2 "it goes with --format mail" contest report --reply-to thread all
	exits 2 "has no Subject" contest report --format mail --reply-to all all
	[ -x "$(git --exec-path)/git-send-email" ] || skip "needs git-email"
	contains "$(git send-email --dry-run --confirm=never --from a@example.org --to b@example.org reply)" \
		"In-Reply-To: <2@example.org>"
}
