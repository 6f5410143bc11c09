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
	contest report out.jsonl | grep -E ' 0( +n/a){5} +- +n/a  1 void\b'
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

@test "a command that cleans its directory loses no sample" {
	contest run -q -n 2 --format json --command 'rm -rf results' >"$WORK/report.json"
	equal "$(jq '.cells[0].runs' "$WORK/report.json") $(cat results/* | wc -l)" "2 3"
	exits 1 "a command must leave .contest-* alone" measure --command 'rm -r .contest-*'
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
}

@test "a job that floods its output or reads its input does no harm" {
	measure -n 1 --command 'cat; head -c 200M /dev/zero' <<<"not for the job"
	equal "$(cell no_load runs)" 1
}

# interrupt SIGNAL OPTION...: sends it to the main process during the second round.
interrupt() {
	local pid
	rm -f out.jsonl count hanging
	contest run -q -n 3 --out out.jsonl "${@:2}" --warmup 0.1 io_load --set io_load.size=16M --command "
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
	contest run -q --command true --set command.prepare='touch ../hanging; sleep 98761' 3>&- &
	await test -e ../hanging
	kill -INT $!
	exited 130 $!
	equal "$(ls -A)" ""
}

@test "a suspended run voids its sample" {
	contest run -q -n 1 --out out.jsonl --command 'touch started; until [ -e go ]; do sleep 0.02; done' 3>&- &
	await test -e started
	kill -STOP $!
	await grep -q '^State:.T' /proc/$!/status
	kill -CONT $!
	touch go
	exited 1 $!
	contains "$(samples .error)" suspended
}
