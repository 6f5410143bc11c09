#!/usr/bin/env bats
# Input that is endless, or that a crash has left. The cap on memory rules out the sanitized build.
# bats file_tags=unhurried
# shellcheck source=tests/e2e/helpers.bash
source "$BATS_TEST_DIRNAME/helpers.bash"

FIXTURES=$BATS_TEST_DIRNAME/../fixtures

capped() (
	ulimit -v $((512 * 1024))
	timeout 60 contest "$@"
)

usual_cells() {
	contest report --format csv "$FIXTURES/format-1.jsonl"
}

# endless TEXT: a report on that line, for ever.
endless() {
	yes "$1" | capped report -
}

@test "endless input is refused by file, line and limit" {
	exits 2 "/dev/zero:1: there are more than 64M of zero bytes" capped report /dev/zero
	exits 2 "standard input:2000001: there are more than 2000000 lines" endless y
	exits 2 "standard input:2000001: there are more than 2000000 lines" endless ""
	exits 2 "standard input:65537: the file is larger than 64M" endless "$(printf %01023d 0)"
	exits 2 "standard input:1: the line is longer than 4M" capped report - < <(tr '\0' '{' </dev/zero)
	exits 2 "standard input:1: this is not a line of a contest results file" endless "{}"
	exits 2 "/dev/zero:1: this is not text" capped run --dry-run --job postmark --set postmark.config=/dev/zero
	exits 2 "/dev/zero:1: this is not text" capped run --dry-run --plan /dev/zero
	exits 2 "-:2000001: there are more than 2000000 lines" capped run --dry-run --plan - < <(yes)
	exits 2 "/dev/zero is not a file" capped run --dry-run --job kernel --set kernel.source=. --set kernel.config=/dev/zero
}

@test "too many cells or keys are refused by file, line and limit" {
	printf '%s 1 1 1 1 1 1\n' k{1..201}" 1 1 1 1 1 load"{1..100} >cells
	exits 2 "cells:20001: there are more than 20000 cells" capped report cells
	printf "[%s]\\n$(printf 'tag = t\\n%.0s' {1..500})" {1..41} >keys.ini
	exits 2 "keys.ini:20042: there are more than 20000 keys" capped run --dry-run --plan keys.ini
}

@test "a FIFO is read if it is named, and is never waited for otherwise" {
	mkfifo pipe.jsonl no_load.log
	cp "$FIXTURES/format-1.jsonl" .
	equal "$(capped report --format csv .)" "$(usual_cells)"
	iconv -t utf-16 format-1.jsonl >pipe.jsonl &
	equal "$(capped report --format csv pipe.jsonl)" "$(usual_cells)"
	printf 'run\nset number 5\nrun\n' >pipe.jsonl &
	exits 2 "so it must be a plain file" capped run --dry-run --job postmark --set postmark.config=pipe.jsonl
}

@test "what crashes leave in a directory costs its report no whole sample" {
	: >a-empty.jsonl
	head -c 4096 /dev/zero >b-zeros.jsonl
	head -c 100 "$FIXTURES/format-1-phases.jsonl" >c-header.jsonl
	cat c-header.jsonl "$FIXTURES/format-1.jsonl" b-zeros.jsonl >d-joined.jsonl
	exits 0 "a-empty.jsonl:1: the file is empty" capped report --format csv .
	equal "$OUT" "$(usual_cells)"
	equal "$(grep -o '[a-z]*.jsonl:[0-9]*' <<<"$ERR" | xargs)" \
		"empty.jsonl:1 zeros.jsonl:1 header.jsonl:1 joined.jsonl:1 joined.jsonl:20"
}

@test "what no report could read is refused before it is measured" {
	long=$(printf %08192d 0)
	for option in label tag before after; do
		refused "\"$option\" is longer than 8192 bytes" --command 'touch ran' "--$option" "x$long"
	done
	refused "longer than 8192 bytes" --command 'touch ran' --label "$(head -c 3000 /dev/zero | tr '\0' '\377')"
	printf 'command = touch ran\nlabel = x%s\n' "$long" >label.ini
	refused "label.ini:2: no report could read" --plan label.ini
	tags=$(seq -s, 41)
	printf "[%s]\\nlabel = %s\\ntag = $tags\\ncommand = touch ran\\n" {1..50}{,} >rows.ini
	refused "more than 2000 rows" --plan rows.ini
	printf "[%s]\\ncommand = touch ran #$long$long$long$long$long\\n" {1..60} >wide.ini
	refused "the options come to more than 2M" --plan wide.ini
	measure -n 1 --command true --label "$long"
	equal "$(cell no_load label)" "$long"
}

@test "a bad file is named, and the rest of its directory is reported" {
	cp "$FIXTURES/format-1.jsonl" good.jsonl
	jq -c '.kernels[0].label = "x" * 9000' <(head -n 1 "$FIXTURES/format-1-phases.jsonl") >a-label.jsonl
	echo '{"record": damaged}' >z-damaged.jsonl
	exits 1 'a-label.jsonl:1: "label" is longer than 8192 bytes' contest report .
	contains "$ERR" "z-damaged.jsonl:1: damaged record"
	equal "$OUT" "$(contest report good.jsonl)"
	exits 2 "z-damaged.jsonl:1: damaged record" contest report good.jsonl z-damaged.jsonl
	exits 2 "a-label.jsonl:1" contest compare . good.jsonl
	rm good.jsonl
	exits 2 "holds no run that can be read" contest report .
}

@test "a results file whose keys were sorted is still the same experiment" {
	jq -cS '.run += "-2"' "$FIXTURES/format-1.jsonl" >sorted.jsonl
	runs() {
		contest report --format csv --columns runs "$@" | tail -n +2
	}
	equal "$(runs "$FIXTURES/format-1.jsonl" sorted.jsonl)" "$(runs sorted.jsonl | awk '{ print 2 * $1 }')"
}

@test "a file or directory without a run is refused" {
	mkdir folder
	: >folder/empty.jsonl
	: >folder/io_load.log
	head -c 100 "$FIXTURES/format-1.jsonl" >folder/cut.jsonl
	for path in folder/{empty.jsonl,cut.jsonl,io_load.log} folder; do
		exits 2 "$path holds no run that can be read" contest report "$FIXTURES/format-1.jsonl" "$path"
	done
}

@test "running out of memory is an error in every reader and format" {
	starved() {
		local kib status messages=
		for ((kib = least; ; kib += 400)); do
			status=0
			(ulimit -v $kib && exec contest report "$@") >printed 2>said || status=$?
			[ $status -ne 0 ] || break
			equal "$status $(tail -n 1 said)" "1 contest: out of memory"
			messages+=x
		done
		positive ${#messages}
		contest report "$@" | cmp - printed
	}
	least=16000
	until (ulimit -v $least && exec contest --version) &>/dev/null; do
		least=$((least + 200))
	done
	for run in {1..20}; do
		sed "s/\"run\":\"/&$run/" "$FIXTURES/format-1.jsonl"
	done >long.jsonl
	for format in text json html; do
		starved --format $format long.jsonl
	done
	{
		printf 'Content-Transfer-Encoding: base64\n\n'
		{ seq -f 'Line %g of the prose.' 20000 && contest report "$FIXTURES/format-1.jsonl"; } | base64
	} >mail
	starved mail
}

@test "a results file that can be read but not added to is not resumed" {
	contest run -q -n 2 --command true --out whole >/dev/null
	head -n 2 whole | tr '\n' '\r' >returns
	head -n 2 whole | iconv -t utf-16 >wide
	refused "end in returns alone" -n 2 --command true --resume --out returns
	refused "is UTF-16" -n 2 --command true --resume --out wide
	equal "$(contest report --format csv returns wide | cut -d, -f5,6 | tail -n +2)" no_load,1
}

@test "long gaps, many returns and 100,000 samples stay within the caps" {
	{
		printf 'io_load:\na [3] 10 90 1.5 5 1.25\nx%3000000s\n' y
		head -c 500000 /dev/zero | tr '\0' '\r'
	} >mail
	equal "$(capped report --format csv mail | cut -d, -f1,5-7 | tail -n +2)" a,io_load,3,10
	{
		head -n 1 "$FIXTURES/format-1.jsonl"
		seq 100000 | sed 's/.*/{"record":"sample","run":"d40df664129cc960","status":"ok","number":&,"round":&,"kernel":0,"load":0,"target":0,"job_target":0,"wall_ns":2000000000}/'
	} >long
	equal "$(capped report --format csv long | cut -d, -f5-7 | tail -n +2)" no_load,100000,2.00000
}
