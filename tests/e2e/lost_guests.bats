#!/usr/bin/env bats
# Guests that warn, panic, stall or hang, or that are interrupted.
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

SMALL=("${VIRTUAL_GUEST[@]}" --size 16M)
REAL=(--no-retakes --guest uml --memory 64M --size 16M)

# child_of PID NAME: an engine or a disk's helper, which is a grandchild of contest's.
child_of() {
	pgrep -P "$(pgrep -d, -P "$1" contest-superv)" "$2"
}

# bats test_tags=unhurried
@test "a guest that lacks the driver says so" {
	need_uml
	printf '#!/bin/sh\n' >"$WORK/mkfs.nosuchfs"
	chmod +x "$WORK/mkfs.nosuchfs"
	exits 1 "no nosuchfs driver" contest run "${SMALL[@]}" --fs nosuchfs --command true
	contains "$ERR" "its console ends"
}

# bats test_tags=unhurried
@test "a kernel warning is recorded with its sample, and a panic is reported and costs one sample" {
	need_uml
	measure -n 3 "${SMALL[@]}" --no-remake --command '
		echo >>count
		case $(wc -l <count) in
		2) echo "<4>WARNING: CPU: 0 at fs/test.c" >/dev/kmsg ;;
		3) echo "<2>BUG: the cause" >/dev/kmsg
			for line in $(seq 30); do echo "<2>$line" >/dev/kmsg; done
			echo c >/proc/sysrq-trigger ;;
		esac' 2>errors
	contains "$(cat errors)" "Kernel panic - not syncing: sysrq"
	equal "$(samples '"\(.status) \(.kernel_log // "none" | split("\n")[0])"' | xargs)" \
		"ok none ok WARNING: CPU: 0 at fs/test.c failed BUG: the cause ok none"
	contains "$(contest report --details out.jsonl)" "2 with a kernel warning"
	for format in text mail markdown html; do
		contest report --format $format out.jsonl | grep -E '(^ *|\| |<pre>)BUG: the cause'
		contains "$(contest report --format $format out.jsonl | tr -s '\n ' ' ')" "Kernel panic"
	done
}

# bats test_tags=unhurried
@test "a guest that reboots costs the sample in progress, and no other" {
	need_uml
	measure -n 3 "${SMALL[@]}" --no-remake --command '
		echo >>count
		[ "$(wc -l <count)" != 2 ] || grep -q "status.:.faile[d]" '"$PWD"'/out.jsonl || echo b >/proc/sysrq-trigger' 2>errors
	contains "$(cat errors)" "the guest: it rebooted"
	equal "$(samples '"\(.round):\(.status)"' | xargs)" "1:ok 2:failed 2:ok 3:ok"
}

# bats test_tags=unhurried
@test "a filesystem that panics or cannot be made does not cost the others their table" {
	need_uml
	printf '#!/bin/sh\necho c >/proc/sysrq-trigger\n' >"$WORK/mkfs.jfs"
	printf '#!/bin/sh\necho no such luck; exit 1\n' >"$WORK/mkfs.reiserfs"
	chmod +x "$WORK"/mkfs.*
	exits 1 "4 samples failed" measure -n 2 "${VIRTUAL_GUEST[@]}" --size 64M --no-remake \
		--fs jfs,ext2,reiserfs -j 1 --set compile.scale=0.01 no_load
	equal "$(cell no_load runs | xargs)" "0 2 0"
	equal "$(samples 'select(.target == 0) | .attempt' | xargs)" "1 2 3 null"
	contains "$(contest report out.jsonl)" "no such luck"
}

@test "a guest that is merely busy gives a time" {
	need_uml
	# Nothing else in the guest runs while the job spins.
	measure -n 1 "${REAL[@]}" --disk cached --command '
		chrt -f 50 timeout --foreground 0.7 chrt -f 40 sh -c "while :; do :; done" || true'
	equal "$(samples .status)" ok
}

# bats test_tags=unhurried
@test "a guest whose timers stall gives no time" {
	need_uml
	contest run -q -n 1 --out out.jsonl "${REAL[@]}" --no-remake --disk cached --command 'sleep 0.8' \
		--set command.prepare="until [ -e $PWD/traced ]; do sleep 0.1; done" >table 2>errors 3>&- &
	PID=$!
	await test -s out.jsonl
	# Now and then, it sleeps on when it is woken: for over a tenth of a job that tracing slows too.
	strace -qq -o calls -p "$(child_of "$PID" linux.uml)" -e trace=ppoll \
		-e inject=ppoll:delay_exit=1500000:when=5+5 3>&- &
	await grep -qs DELAYED calls
	touch traced
	exited 1 "$PID"
	contains "$(cat errors)" "the guest stalled"
	equal "$(attempts '"\(.attempt):\(.wall_ns)"' | xargs)" "1:null 2:null 3:null"
}

# start_lingering SAMPLES OPTION...: sets PID to a run that has taken so many, and waits in the next.
start_lingering() {
	contest run -q --out out.jsonl --format json "${REAL[@]}" --no-remake "${@:2}" \
		>report.json 2>errors 3>&- &
	PID=$!
	await has_good_samples "$1"
}

has_good_samples() {
	[ -e out.jsonl ] && [ "$(grep -c '"status":"ok"' out.jsonl)" -ge "$1" ]
}

# bats test_tags=unhurried
@test "the same kernel twice gives two rows, each pinned apart from its disk's helper, until INT" {
	need_uml
	start_lingering 2 -n 2 --guest uml --before '[ $CONTEST_ROUND = 1 ] || sleep 98761' --command true \
		--set command.prepare='echo "<3>early" >/dev/kmsg'
	cpus_of() { taskset -p "$(child_of "$PID" "$1" | head -n 1)" | sed 's/.* /0x/'; }
	guest=$(cpus_of linux.uml)
	helper=$(cpus_of contest-disk)
	kill -INT "$PID"
	exited 130 "$PID"
	release=$(linux.uml --version)
	equal "$(cell no_load row | xargs)" "$release uml $release uml #2"
	equal "$(header '.kernels[].memory_bytes' | uniq | wc -l)" 1
	equal "$(attempts '.kernel_log // empty' | uniq)" "(before the sample) early"
	[ "$(nproc)" -eq 1 ] || equal "$((guest & (guest - 1))) $((guest & helper))" "0 0"
}

# bats test_tags=unhurried
@test "a stuck filesystem, a guest that hangs and a slow step are given up; KILL leaves no guest" {
	need_uml
	# A sample that is taken again finds a new filesystem, without the first round's directory.
	CONTEST_WATCHDOG=2s start_lingering 2 -n 5 --timeout 9 --command true --before '
		mkdir "$CONTEST_TARGET/used" && exit
		case $CONTEST_ROUND in
		2) fsfreeze -f "$CONTEST_TARGET" && touch "$CONTEST_TARGET/file" ;;
		*) sleep 98761 ;;
		esac'
	contains "$(cat errors)" "the kernel hangs"
	kill -STOP "$(child_of "$PID" linux.uml)"
	await has_good_samples 3
	contains "$(cat errors)" "no sign of life for 2"
	await grep -q -- "--before ran past --timeout" errors
	kill -KILL "$PID"
	exited 137 "$PID"
	equal "$(samples .status | xargs)" "ok failed ok failed ok failed"
}
