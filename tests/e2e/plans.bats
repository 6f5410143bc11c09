#!/usr/bin/env bats
# Plan files, hooks and tags.
# bats file_tags=sanitized,unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

@test "a plan's sections are experiments over its shared keys, and flags override both" {
	cat >plan.ini <<-'EOF'
		runs = 2        ; for both
		format = json
		warmup = 0
		[first]
		command = echo a >>seen ; echo '#b' >>seen
		loads = fsync_load
		fsync_load.block = 8k
		[second]
		command = echo c >>seen
		runs = 1
	EOF
	contest run -q --plan plan.ini --out out.jsonl >report.json
	equal "$(sort seen | uniq -c | xargs)" "4 #b 4 a 1 c"
	equal "$(cell fsync_load load_params)" "block=8K, appends=1000, call=fsync"
	equal "$(header .experiment | xargs)" "first second"
	# The results name commands that need no plan file.
	equal "$(header '.command[2:] | join(" ")' | tail -n 1)" \
		"--command echo c >>seen --runs 1 --warmup 0"

	rm seen
	measure --plan plan.ini --section FIRST -n 1 --seed 7 no_load
	equal "$(xargs <seen) $(header .plan.seed)" "a #b 7"
	equal "$(header '[.plan.loads[].name] | join(" ")')" no_load
}

@test "--dir takes the place of a plan's filesystems, and --without of any key" {
	printf 'fs = ext4\nremake = yes\nguest = uml\nuntil = 1%%\ncommand = true\n' >plan.ini
	measure --plan plan.ini --dir . --without until -n 1
	equal "$(header '[.plan.targets[].kind, .plan.remake, .plan.until] | @json')" \
		'["directory",false,null]'
}

@test "a plan reads the same however it was saved" {
	printf 'job = scan\nscan.size = 1536K\nruns = 2\nfairness = yes\n[a]\nloads = io_load\nset = io_load.size=8M\n' >plan.ini
	contest run --dry-run --plan plan.ini | grep -v free >expected
	printf '\xef\xbb\xbf# saved elsewhere\r\n\r\n[Global]\r\n\tJob: "SCAN"\r\n\tScan.Size=1.5 MiB # small\r\n  -n = 2\r\nFAIRNESS = On\r\n\r\n[ a ] ; one\r\n\tLoad = IO-load\r\n--set = io_load.size = 8m' >saved.ini
	contest run --dry-run --plan saved.ini | grep -v free | cmp - expected
	iconv -t UTF-16 plan.ini | contest run --dry-run --plan - | grep -v free | cmp - expected
	echo "command = true $(seq 400 | xargs)" >long.ini
	contains "$(contest run --dry-run --plan long.ini)" "399 400"
}

@test "a mistake in a plan is named with its line, and nothing is run" {
	bad() {
		printf '[good]\ncommand = touch ran\n\n%b\n' "$1" >plan.ini
		refused "$2" --plan plan.ini
	}
	bad '[b]\nwarmpu = 1' 'plan.ini:5: unknown key "warmpu"; the nearest is "warmup"'
	bad 'max_tim = 1' 'plan.ini:4: unknown key "max_tim"; the nearest is "max-time"'
	bad '[b]\nruns = many' 'plan.ini:5: --runs: "many"'
	bad '[b]\nio_load.siz = 1G' 'plan.ini:5: --set io_load.siz=1G: io_load has no parameter'
	bad '[b]\nloads = io_lod' 'plan.ini:5: there is no load "io_lod"'
	bad 'loads = io_load\nloads = read_load,io_lod' 'plan.ini:5: there is no load "io_lod"'
	bad 'loads = io_other' 'plan.ini:4: io_other: it needs --other-dir'
	bad '[b]\njob = scna' 'plan.ini:5: there is no job "scna"'
	bad 'dir = .\ndir = no such' 'plan.ini:5: --dir: cannot use "no such"'
	bad 'dir = .\ndir = /etc/passwd' 'plan.ini:5: --dir: cannot write in /etc/passwd'
	bad '[b]\njob = postmark\npostmark.config = gone' 'plan.ini:6: cannot use "gone"'
	bad 'jobs = 0' 'plan.ini:4: --jobs: "0"'
	bad 'runs = 3\nshard = 3/2' 'plan.ini:5: --shard 3/2'
	bad 'format = cvs' 'plan.ini:4: --format: there is no format'
	bad 'rows = none' 'plan.ini:4: --rows: there is no row'
	bad 'out = plan.ini/x' 'plan.ini:4: cannot write the results file'
	bad 'command = false' 'plan.ini:4: command is given already, in line 2'
	bad '[GOOD]' 'plan.ini:4: there is a section [good] already, in line 1'
	bad 'remake = maybe' 'plan.ini:4: remake: "maybe" is neither yes nor no'
	bad '[b]\n[c]\njust words' 'plan.ini:6: this is neither KEY = VALUE'
	bad '[b' 'plan.ini:4: this is neither KEY = VALUE'
	bad '[b]\nformat = csv' 'plan.ini:5: format holds for the whole run'
	bad '[b]\non = time' 'plan.ini:5: on holds for the whole run'
	bad '[b]\nthreshold = 3%' 'plan.ini:5: threshold holds for the whole run'
	bad 'plan = plan.ini' 'plan.ini:4: --plan is for the command line alone'
	refused "has no section [c]; it has [good]" --plan <(printf '[good]\nruns = 1\n') --section c
	refused "cannot read missing.ini" --plan missing.ini
	refused "--section needs --plan" --section a
}

@test "an option that says what to run is not replaced by its repeat" {
	for option in load-command command before after during job device plan; do
		refused "--$option is given twice" "--$option" a "--$option" b
	done
	refused "--set command.reset is given twice" --command true --set command.reset=a --set command.reset=b
	refused "--load-command is given twice" --load-command a --set command_load.command=b
	# What a plan's keys come to is a command line too, and must not have both.
	printf 'command.command = false\ncommand.reset = false\n[a]\ncommand.reset = true\n' >plan.ini
	measure --plan plan.ini --command true -n 1
	equal "$(header '.command[2:] | sort | join(" ")')" "--command --runs --set 1 command.reset=true true"
	echo 'load-command = false' >plan.ini
	exits 0 "" contest run --dry-run --plan plan.ini --load-command 'sleep 1' -n 7 -n 2 --command true --command true
	contains "$OUT" "sleep 1"
	contains "$OUT" "4 samples"
}

@test "an experiment that fails leaves the others to run" {
	printf 'runs = 1\n[a]\ncommand = true\ncommand.prepare = false\n[b]\ncommand = true\n' >plan.ini
	exits 1 "preparing command exited with status 1" measure --plan plan.ini
	equal "$(samples .status)" ok
}

@test "hooks run around each sample, outside its time, and each tag is a row with its own baseline" {
	measure -n 2 --no-retakes --tag 'x y,z' --warmup 0 fsync_load --command 'echo job >>seen' \
		--before 'echo "before $CONTEST_ROUND $CONTEST_TAG $CONTEST_LOAD" >>seen; [ "$CONTEST_TARGET" -ef . ]' \
		--after 'echo after >>seen'
	equal "$(cut -d' ' -f1 seen | xargs -n 3 | uniq -c | xargs)" "8 before job after"
	equal "$(grep before seen | sort -u | wc -l)" 8
	contains "$(cat seen)" "before 2 x y fsync_load"
	fs=$(header '.plan.targets[0].type')
	equal "$(cell fsync_load row)" "$fs x y"$'\n'"$fs z"
	equal "$(cell no_load tag | xargs)" "x y z"
	contains "$(contest report --format classic out.jsonl)" "$fs-x-y"
	contains "$(contest report out.jsonl)" "echo after >>seen"

	# Neither the hooks nor the load's head start are in the job's time.
	measure -n 1 --warmup 0.5 --load-command 'sleep 1' --command 'sleep 0.1' \
		--before 'sleep 0.1; date +%s%N >$CONTEST_LOAD.from' --after 'date +%s%N >$CONTEST_LOAD.to; sleep 0.1'
	between 1e8 $(($(<no_load.to) - $(<no_load.from))) "$(samples 'select(.load == 0) | .wall_ns')"
	between 1e8 $(($(<command_load.to) - $(<command_load.from) - 500000000)) \
		"$(samples 'select(.load == 1) | .wall_ns')"
}

@test "runs with other hooks are not averaged, even without tags" {
	contest run -q -n 1 --out a.jsonl --command true --before ': one' >/dev/null
	contest run -q -n 1 --out b.jsonl --command true --before ': two' >/dev/null
	contest report --format json a.jsonl b.jsonl >report.json
	equal "$(cell no_load runs | xargs) $(cell no_load row | sort -u | wc -l)" "1 1 2"
}

@test "a hook that fails voids its sample, and --after runs whatever happens" {
	exits 1 $'--before exited with status 3\n  | no such scheduler' measure -n 1 --command 'touch ran' \
		--before 'echo no such scheduler; exit 3' --after 'touch restored'
	equal "$(cell no_load runs) $(echo r*n restored*)" "0 report.json restored"
	exits 1 "--after exited with status 1" measure -n 1 --command true --after false
	equal "$(cell no_load runs)" 0

	contest run -q --command 'touch hanging; sleep 98761' --after 'sleep 0.2; touch late' 3>&- &
	await test -e hanging
	kill -TERM $!
	exited 143 $!
	[ -e late ]
}

@test "a hook sets the I/O scheduler of its own target, and the samples record it" {
	need_types ext4
	own_device 64M
	grep -q mq-deadline "/sys/block/${DEVICE#/dev/}/queue/scheduler" || skip "no mq-deadline"
	was=$(sed 's/.*\[\(.*\)\].*/\1/' "/sys/block/${DEVICE#/dev/}/queue/scheduler")
	measure -n 1 --fs ext4 --device "$DEVICE" --command true --tag mq-deadline,none \
		--before "[ \$CONTEST_DEVICE = $DEVICE ] && echo \$CONTEST_TAG >\$CONTEST_QUEUE/scheduler" \
		--after "echo $was >\$CONTEST_QUEUE/scheduler"
	equal "$(samples .facts.scheduler | xargs)" "mq-deadline none"
}

@test "the shipped plans are found by name, and are whole" {
	need_types ext3 ext4 xfs btrfs
	# As they are installed.
	mkdir -p bin share/contest
	cp "$WORK/contest" bin
	cp -r "$BATS_TEST_DIRNAME/../../plans" share/contest
	mkdir linux
	touch linux/Kconfig linux/Makefile
	steps() {
		bin/contest run --dry-run --plan "$@" | sed -n 's/^Steps (\([0-9]*\) samples.*/\1/p' | xargs
	}
	equal "$(steps postmark) $(steps fileops.ini) $(steps scan --set scan.tree=linux)" "60 20 20"
	exits 2 "the plans that are shipped are " bin/contest run --plan typo
	equal "$(sed 's/.* shipped are //; s/,\| and//g' <<<"$ERR")" "$(basename -s .ini share/contest/plans/* | LC_ALL=C sort | xargs)"
	need_kernel_tools
	equal "$(steps worth-posting --set kernel.source=linux)" 75
	need_uml
	equal "$(steps four-filesystems --set kernel.source=linux)" 125
}

@test "scripts/batch goes on past a failure, reports once, and takes up where it was" {
	printf 'runs = 2\ncommand = echo >>count\n' >good.ini
	printf 'runs = 1\ncommand = test -e fixed\n' >failing.ini
	echo 'rnus = 1' >typo.ini
	batch() {
		CONTEST=$WORK/contest "$BATS_TEST_DIRNAME/../../scripts/batch" "$@"
	}
	exits 1 $'batch: failed: typo.ini (status 2)\nbatch: failed: failing.ini (status 1)' \
		batch -o 'the results' -f json typo.ini failing.ini good.ini -- --label 'a b'
	equal "$(jq -c '[.cells[] | [.label, .runs, .failed]]' <<<"$OUT")" '[["a b",0,1],["a b",2,0]]'
	exits 0 "The samples are in again" batch -o again good.ini
	sed -i '$d' again/good.jsonl
	exits 1 "" batch -o again -f csv -r --columns=runs typo.ini good.ini
	equal "$(wc -l <count) $(xargs <<<"$OUT")" "5 runs 2"
	exits 2 'no format "cvs"' batch -f cvs good.ini

	printf 'runs = 1\nformat = csv\ncolumns = label,runs\n[a]\nlabel = x\nrename = x=y\ncommand = true\n' >keys.ini
	exits 0 "" batch -o keys keys.ini
	equal "$(xargs <<<"$OUT")" "label,runs y,1"
	exits 0 "" batch -o keys -f json -r --rename=x=z keys.ini
	equal "$(jq -c .cells <<<"$OUT")" '[{"label":"z","runs":1}]'

	echo 'command = touch hanging; sleep 98761' >hangs.ini
	CONTEST=$WORK/contest "$BATS_TEST_DIRNAME/../../scripts/batch" hangs.ini good.ini 3>&- &
	await test -e hanging
	kill -TERM $!
	exited 143 $!
	equal "$(wc -l <count) $(new_traces)" "5 "
}
