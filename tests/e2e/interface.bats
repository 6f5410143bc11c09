#!/usr/bin/env bats
# Options, help and reports.
# bats file_tags=sanitized,unhurried
# shellcheck source=tests/e2e/helpers.bash
source "$BATS_TEST_DIRNAME/helpers.bash"

FIXTURES=$BATS_TEST_DIRNAME/../fixtures

@test "bad usage is refused with its cause" {
	refused "unknown option --frobnicate" --frobnicate
	refused "unknown option --dry" --dry
	refused "--runs needs a value" --runs
	refused "whole number from 1" -n 0
	refused 'no load "io_lode"' io_lode
	refused 'no job "emacs"' --job emacs
	refused "it has size, sync" --set io_load.sise=1G
	refused "write NAME.KEY=VALUE" --set size=1G
	refused "add --job kernel" --set kernel.target=mm/
	refused "not among this run's loads" --set io_load.size=1G read_load
	refused "not one of none, pass and range" --set io_load.sync=always
	refused "give either size or tree" --set ctar_load.size=1M --set ctar_load.tree=.
	refused "give --command" --job command
	refused "give --load-command" command_load
	refused "needs --other-dir" io_other
	refused "is a directory; use evict or drop" --cache remount
	refused "can be used here" --cpus 1000
	refused "--wipe needs --device" --wipe
	refused "no --fs names xfs" --fs ext4 --mkfs xfs=-L
	refused "not the name of a filesystem type" --fs ext4,,xfs
	refused "mount option bind" --fs ext4:bind
	refused "there are text, classic, mail, csv, json, postmark" --format xml
	refused "--dir: cannot use" --dir missing
	exits 2 "unknown command" contest frobnicate
}

@test "a results file is never overwritten" {
	echo precious >out.jsonl
	refused "never overwritten" --out out.jsonl --command true
	ln -s missing dangling
	refused "never overwritten" --out dangling --command true
	equal "$(cat out.jsonl)" precious
}

@test "a dated results file does not take the name of one that exists" {
	mkdir results
	for ((at = EPOCHSECONDS; at < EPOCHSECONDS + 300; at++)); do
		printf -v name 'results/%(%Y-%m-%d-%H%M%S)T.jsonl' $at
		echo precious >"$name"
	done
	contest run -q -n 1 --command true >/dev/null
	equal "$(cat results/*[0-9][0-9].jsonl | uniq)" precious
	equal "$(jq -r .record results/*_2.jsonl | xargs)" "header sample"
}

@test "--dry-run prints plan, space and steps, in any order of options, and touches nothing" {
	plan=$(contest run --dry-run -n 2 --set io_load.size=1.5g read_load io_load)
	contains "$plan" "size=1536M"
	contains "$plan" "needs 2."
	equal "$(grep -c '^  round [12]/2' <<<"$plan")" 6
	equal "$(contest run IO-LOAD --set io_load.size=1536MiB read_load --runs=2 --dry-run | grep -v free)" \
		"$(grep -v free <<<"$plan")"
	equal "$(ls -A)" ""
}

@test "help, list and doctor" {
	contains "$(contest)" "Examples:"
	contains "$(contest run --help)" "--other-dir PATH"
	contains "$(contest list)" "kernel.config=tinyconfig"
	contains "$(contest list)" "command_load"
	as_user contest doctor | grep -E '^  --fs +no +.*root'
	equal "$(ls -A)" ""
}

@test "the header records the environment" {
	measure -n 1 --label mine --set compile.scale=0.01 no_load
	equal "$(header '[.format, .kernels[0].label, .kernels[0].release] | join(" ")')" "1 mine $(uname -r)"
	equal "$(header '.kernels[0].compiler')" "$(cc --version | head -n 1)"
	equal "$(header '.kernels[0].vm.dirty_ratio')" "$(cat /proc/sys/vm/dirty_ratio)"
	equal "$(header .plan.make_jobs)" $((4 * $(nproc)))
	equal "$(samples .facts.type)" "$(findmnt -no FSTYPE -T . | tail -n 1)"
	equal "$(wc -l <out.jsonl)" 2
}

@test "progress on a terminal is one line, with the time left" {
	TERM=xterm script -qec "contest run -n 2 --command true >table" /dev/null >screen </dev/null
	contains "$(cat screen)" $'\r\033[K[1/2] round 2/2'
	contains "$(cat screen)" "left"
	equal "$(wc -l <screen)" 1
}

@test "a file of format 1 gives its known table" {
	# Later releases may add columns at the end.
	contest report --format csv "$FIXTURES/format-1.jsonl" >now.csv
	paste -d '\n' "$FIXTURES/format-1.csv" now.csv | while read -r was && read -r now; do
		contains "$now," "$was,"
	done
	contains "$(head -n 1 now.csv)" \
		label,kernel,fs,job,load,runs,time_s,cpu_pct,loads,lcpu_pct,ratio,ratio_lo,ratio_hi,stretch,stretch_lo,stretch_hi,
}

@test "a file of format 1 with phases, monitors and intervals gives its known figures" {
	contest report --format json "$FIXTURES/format-1-phases.jsonl" | jq -e \
		--slurpfile was "$FIXTURES/format-1-phases.json" \
		'[.cells, $was[0]] | transpose | length == 2 and all(.[0] + .[1] == .[0])'
}

@test "a results file reads the same however it was saved or given" {
	cp "$FIXTURES/format-1.jsonl" clean
	{
		printf '\xef\xbb\xbf'
		sed 's/^{/{"later":[1],/; s/"round":1/&.0/; s/$/\r\n\r/' clean
		echo '{"record":"later"}'
	} >windows
	contest report clean >known
	contains "$(<known)" "ext4:noatime"
	contest report windows | sed 's/^Run: windows/Run: clean/' | diff known -
	contest report clean - <windows | diff known -
	exits 0 'unknown kind "later"' contest report windows
	head -c -20 clean >short
	exits 0 "the last record is cut off" contest report short
	sed '1s/"format":1/"format":99/' clean >newer
	exits 2 "newer:1: this is format version 99" contest report newer
	sed '3s/"wall_ns"/"wall"/' clean >damaged
	exits 2 'damaged:3: the sample'\''s "wall_ns" is missing' contest report damaged
	sed '3s/.*/text/' clean >mixed
	exits 2 "mixed:3: this is not a line of a contest results file" contest report mixed
}

@test "runs are averaged only where they are alike" {
	for run in 1:a:true 2:a:true 3:b:true 4:a::; do
		IFS=: read -r number label _ <<<"$run"
		contest run -q -n 1 --out "$number.jsonl" --label "$label" --command "${run#*:*:}" >/dev/null
	done
	cat ./?.jsonl | contest report --format json - >report.json
	equal "$(jq -r '.cells[] | "\(.label) \(.job_params) \(.runs)"' report.json | xargs)" \
		"a command=true 2 b command=true 1 a command=: 1"
	equal "$(contest report . | grep -c '^Kernel ')" 1
}

@test "a user's text stays text" {
	measure -n 1 --command true --label $'=1+1,"x"\n\033[2J\xff'
	equal "$(cell no_load label)" $'=1+1,"x"\n\033[2J\\xff'
	contains "$(contest report --format csv out.jsonl)" $'"\'=1+1,""x""\n'
	contains "$(contest report --details out.jsonl)" '=1+1,"x"\x0a\x1b[2J\xff'
}

@test "a failed write to standard output is an error" {
	# shellcheck disable=SC2016
	exits 1 "cannot write to standard output" sh -c 'contest report "$0" >/dev/full' \
		"$FIXTURES/format-1.jsonl"
}

# A sanitized program cannot be the init of User-Mode Linux.
# bats file_tags=unhurried
@test "doctor says yes to what the machine has" {
	wanted=()
	! has_memory_cgroup || wanted+=(mem_load)
	! has_programs dbench || wanted+=(dbench_load)
	! has_disk || wanted+=('device counters here')
	! has_uml || wanted+=(uml)
	for type in ext4 xfs btrfs; do
		! has_driver $type || ! has_programs mkfs.$type || wanted+=("$type")
	done
	contest doctor >said
	for name in compile "${wanted[@]}"; do
		grep -q "^  $name  *yes" said || fail "no yes for $name: $(<said)"
	done
}
