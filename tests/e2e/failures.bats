#!/usr/bin/env bats
# Failing work, and signals. The teardown checks that nothing is left behind.
# bats file_tags=unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

# bats test_tags=sanitized
@test "a failing job voids its sample, shows its log and gives status 1" {
	exits 1 "the job exited with status 3" measure -n 3 \
		--command 'echo >>count; [ $(wc -l <count) != 2 ] || { seq 100; echo boom >&2; exit 3; }'
	contains "$ERR" $'  | 100\n  | boom'
	equal "$(cell no_load runs) $(cell no_load failed)" "2 1"
	equal "$(samples 'select(.status == "failed") | .wall_ns')" null
}

@test "a cell with no good sample shows no number" {
	exits 1 "killed by signal 9" measure -n 1 --command 'kill -9 $$'
	equal "$(cell no_load time_s) $(cell no_load ratio)" "null null"
	equal "$(contest report --format csv out.jsonl | tail -n 1 | cut -d, -f6-11)" "0,,,,,"
	contest report out.jsonl | grep -E ' 0( +(n/a|-)){2,}  (.*, )?1 failed\b'
	contest report --details out.jsonl | grep -E ' 0( +(n/a|-)){5,}  (.*, )?1 failed\b'
}

@test "a load that fails, before the job or during it, voids the sample" {
	exits 1 "| oops" measure -n 1 --warmup 60 --command true --load-command 'echo oops; false'
	equal "$(cell command_load runs) $(cell no_load runs)" "0 1"
	exits 1 "the load failed" measure -n 1 --warmup 0 --timeout 60 "${MARK_LOADED[@]}" \
		--command '[ ! -e "$LOADED" ] || { touch started; sleep 98761; }' \
		--load-command 'until [ -e started ]; do sleep 0.02; done; false'
	equal "$(cell command_load loads)" null
}

@test "a load that fails in its background does not count as passes" {
	exits 1 "in its background exited with status 1" measure -n 1 --warmup 60 --command true \
		--load-command '(sleep 0.1; false) &'
}

@test "a job that leaves work running says so, and its time never misses that work" {
	exits 1 "the job left work running in the background (sleep)" measure -n 1 --command 'sleep 98761 &'
	equal "$(cell no_load time_s)" null
	exits 1 "left work running" measure -n 1 --command \
		'setsid -f sh -c "while :; do sleep 0.01; seq 900000 >/dev/null; done"'
	exits 0 "the job left sleep running" measure -n 1 --command 'sleep 0.2 &'
	jq -e '.cells[0].time_s >= 0.2' report.json
	exits 1 "--before left work running" measure -n 1 --command true --before 'sleep 98761 &'
}

@test "an idle daemon is named and ended, and a process that the job has killed is no fault" {
	exits 0 "the job left sleep running" measure -n 2 --command '! pgrep -f "^sleep 98761" && setsid -f sleep 98761'
	equal "$(cell no_load runs) $(samples .left_running | xargs)" "2 sleep sleep"
	measure -n 1 --command 'sleep 98761 & kill $!'
}

@test "a stopped child of the job or the load voids the sample" {
	stop='sleep 0.1 & kill -STOP $!; sleep 0.7; kill -CONT $!; wait'
	exits 1 "the job was suspended" measure -n 1 --command "$stop"
	exits 1 "the load was suspended" measure -n 1 --warmup 0.7 --command true --load-command "$stop"
}

@test "--timeout ends every untimed step that hangs" {
	for step in --before= --after= --set=command.reset= --set=command.prepare=; do
		exits 1 "ran past --timeout" measure -n 1 --timeout 0.5 --command true "${step}sleep 98761"
		[ ! -e out.jsonl ] || lacks "$(samples .timed_out)" true
	done
	need_types ext4
	printf '#!/bin/sh\nsleep 98761\n' >"$WORK/mkfs.ext4"
	chmod +x "$WORK/mkfs.ext4"
	exits 1 "mkfs.ext4 ran past --timeout" measure --timeout 0.2 --fs ext4 --size 16M --command true
}

@test "--max-time ends an untimed step that hangs" {
	exits 1 "preparing command ran past --max-time" measure --max-time 1 --command true \
		--set command.prepare='sleep 98761'
}

# taking_turns NAME OPTION...: a run in the background that notes its steps, and holds the turn in
# each sample until there is a file "go". Its process id is added to PIDS.
taking_turns() {
	contest run -q -n 2 --no-retakes --out "$1.jsonl" --set command.prepare="echo $1-prepares >>steps" "${@:2}" \
		--command "echo $1 >>steps; until [ -e go ]; do sleep 0.02; done; echo $1 >>steps" \
		>/dev/null 2>"$1.errors" 3>&- &
	PIDS+=($!)
}

@test "runs take turns in the order of their coming, whoever's they are" {
	PIDS=()
	touch steps
	chmod 666 steps
	taking_turns a
	await grep -qx a steps
	taking_turns b
	await grep -qs "they take turns" b.errors
	as_user contest run -q -n 1 --out c.jsonl --command 'echo c >>steps' >/dev/null 2>c.errors 3>&- &
	await grep -qs "they take turns" c.errors
	touch go
	for pid in "${PIDS[@]}" $!; do exited 0 "$pid"; done
	equal "$(xargs <steps)" "a-prepares a a a a b-prepares b b c b b"
	equal "$(jq -s 'any(.crowded)' ./*.jsonl)" false
}

@test "the wait for a turn is bounded, and then both runs are marked; a nested run never waits" {
	PIDS=()
	taking_turns a
	await grep -qsx a steps
	CONTEST_LOCK_WAIT=0.1 exits 0 "the two disturb each other" measure -n 2 --command true
	equal "$(samples .crowded | xargs) $(grep -c "going on" <<<"$ERR")" "true true 1"
	CONTEST_LOCK=$WORK/another measure -n 1 --command true
	equal "$(samples .crowded)" null
	CONTEST_LOCK_WAIT=0 measure -n 1 --command "touch go; until [ \$(wc -l <a.jsonl) -ge 2 ]; do sleep 0.02; done"
	exited 0 "${PIDS[0]}"
	equal "$(jq 'select(.round == 1).crowded' a.jsonl)" true

	measure -n 1 --timeout 60 --command "env -i CONTEST_LOCK=$WORK $WORK/contest run -n 1 --command true 2>inner"
	lacks "$(cat inner)" "take turns"
}

@test "a run that is killed gives up its turn, and one that waits can be interrupted" {
	PIDS=()
	taking_turns a
	await grep -qsx a steps
	for name in b c; do
		taking_turns $name
		await grep -qs "they take turns" $name.errors
	done
	kill "${PIDS[1]}"
	exited 143 "${PIDS[1]}"
	kill -KILL "${PIDS[0]}"
	exited 137 "${PIDS[0]}"
	touch go
	exited 0 "${PIDS[2]}"
	lacks "$(cat c.errors)" "going on"
}

@test "a command that cleans its directory loses no sample" {
	contest run -q -n 2 --format json --command 'rm -rf results' >"$WORK/report.json"
	equal "$(jq '.cells[0].runs' "$WORK/report.json") $(cat results/* | wc -l)" "2 3"
	exits 1 "a command must leave .contest-* alone" measure -n 2 --command 'rm -r .contest-*'
}

@test "a job that asks at the terminal fails instead of hanging" {
	exits 1 "" script -qec "contest run -q -n 1 --timeout 20 --command 'read x </dev/tty'" /dev/null </dev/null
	contains "$OUT" "/dev/tty: No such device"
}

@test "a load that runs out of space voids the sample" {
	need_types ext4
	exits 1 "No space left on device" measure -n 1 --fs ext4 --size 64M --warmup 60 --command true \
		io_load --set io_load.size=32M --set command.prepare='fallocate -l 40M filler'
	equal "$(cell io_load failed)" 1
}

@test "--timeout ends a job that hangs and ignores TERM" {
	exits 1 "ran past --timeout" measure -n 1 --timeout 0.3 \
		--command 'trap "" TERM; (setsid sleep 98761 &); sleep 98762'
	equal "$(samples '"\(.status) \(.timed_out) \(.limit_ns) \(.wall_ns)"')" "failed true 300000000 null"
}

@test "a job with phases that runs into --timeout is bounded by its phases alone" {
	exits 1 "ran past --timeout" measure -n 1 --timeout 0.3 --job postmark \
		--set postmark.transactions=100000000 no_load
	between 1 1e9 "$(samples 'select(.timed_out) | .limit_ns')"
	lacks "$(samples .limit_ns)" 300000000
}

@test "a job that floods its output or reads its input does no harm" {
	measure -n 1 --command 'cat; head -c 200M /dev/zero' <<<"not for the job"
	equal "$(cell no_load runs)" 1
}

# interrupt SIGNAL OPTION...: sends it to the main process during the second round.
interrupt() {
	local pid
	rm -f out.jsonl count hanging
	contest run -q -n 3 --no-retakes --out out.jsonl "${@:2}" --warmup 0.1 io_load --set io_load.size=16M --command "
		echo >>$PWD/count; [ \$(wc -l <$PWD/count) -lt 3 ] && exit
		(setsid sleep 98761 &); touch $PWD/hanging; sleep 98762" >table 3>&- &
	pid=$!
	await test -e hanging
	kill -s "$1" $pid
	exited $((128 + $(kill -l "$1"))) $pid
	equal "$(samples .status | xargs)" "ok ok"
	await_no_traces
}

@test "INT, TERM and HUP keep the finished samples and leave nothing" {
	for signal in INT TERM HUP; do
		[ $signal != HUP ] || [ -z "$(trap -p HUP)" ] || continue
		interrupt $signal
		equal "$(cat table)" "$(contest report out.jsonl)"
	done
}

@test "INT leaves no mount, loop device or image" {
	need_types xfs
	interrupt INT --fs xfs --size 320M
}

@test "KILL leaves nothing either" {
	interrupt KILL
	need_types ext4
	interrupt KILL --fs ext4 --size 64M
}

@test "an interruption during set-up leaves no results file" {
	contest run -q -n 1 --command true --set command.prepare='touch ../hanging; sleep 98761' 3>&- &
	await test -e ../hanging
	kill -INT $!
	exited 130 $!
	equal "$(ls -A)" ""
}

@test "a suspended run takes its sample again" {
	contest run -q -n 1 --out out.jsonl --command 'touch started; until [ -e go ]; do sleep 0.02; done' 3>&- &
	await test -e started
	kill -STOP $!
	await grep -q '^State:.T' /proc/$!/status
	kill -CONT $!
	touch go
	exited 0 $!
	contains "$(samples 'select(.attempt == 1 and .invalid and .retaken) | .error')" suspended
	equal "$(samples 'select(.retaken | not) | .status')" ok
}
