#!/usr/bin/env bats
# Where the job waits: known answers for the sampled stacks, and --during.
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

FSYNCS='dd if=/dev/zero of=file bs=4k count=80 oflag=dsync status=none'

# The stacks of all samples, one to a line.
stacks() {
	samples '.waits.stacks | keys[]'
}

# bats test_tags=sanitized
@test "two spinners on one CPU wait for it, and a shell's wait for them is no cause" {
	build_spin
	measure -n 1 --cpus 1 --command 'spin 0.4 | spin 0.4'
	equal "$(cell no_load top_wait)" cpu
	between 1.5 2.1 "$(samples '.waits | .stacks["[runnable]"] / .covered_ns')"
	lacks "$(stacks)" do_wait
}

# bats test_tags=unhurried
@test "on a disk that seeks, a job waits for what it does: fsync, a cold read, or dirty pages" {
	need_uml
	# A file is read backwards from beyond the disk's own read-ahead, so that each block is waited for.
	# A sample gets only a dozen looks, so it takes three to be sure.
	measure -n 3 --no-retakes --guest uml --fs ext4 --disk hdd --size 128M --before '
		echo 2000000 >/proc/sys/vm/dirty_bytes; echo "$CONTEST_TAG" >/tmp/tag' \
		--tag fsync,read,dirty --set command.prepare='head -c 4M /dev/urandom >cold' --command '
		case $(cat /tmp/tag) in
		fsync) '"$FSYNCS"' ;;
		read) tac cold | head -c 1M >/dev/null ;;
		dirty) dd if=/dev/zero of=file bs=1M count=80 status=none ;;
		esac'
	equal "$(cell no_load top_wait | xargs)" "fsync read dirty"
	equal "$(samples '"\(.waits.source) \(.facts.vm.dirty_bytes)"' | sort -u)" "stack 2000000"
	between 1990000 2010000 "$(samples .facts.dirty_limit_bytes | head -n 1)"
}

# bats test_tags=unhurried
@test "an ordinary user gets the innermost function, and no stack names a process or a path" {
	[ -e /proc/self/wchan ] || skip "this kernel has no symbols"
	as_user contest run -q -n 1 --out out.jsonl --command 'sleep 0.5' >/dev/null
	equal "$(samples .waits.source)" wchan
	contains "$(stacks)" sleep
	equal "$(stacks | grep -vE '^([a-z0-9_;()]+|\[[a-z]+\])$')" ""
	contains "$(contest report --explain out.jsonl | tr -s "\n " " ")" "Kernel stacks need root"
}

# bats test_tags=sanitized,unhurried
@test "--during is ready before the job, is ended gently, and has a folder for each sample" {
	build_spin
	measure -n 1 --warmup 0 --command "echo job >>$WORK/order" \
		--load-command 'sleep 1' --during '
		trap "sleep 0.2; echo ended | tee trace >>'"$WORK/order"'; exit" INT
		spin 0.1; echo ready >>'"$WORK/order"'; echo "$CONTEST_LOAD"; sleep 98761'
	equal "$(xargs <"$WORK/order")" "ready job ended ready job ended"
	equal "$(cat out.during/sample-{1,2}/trace | xargs)" "ended ended"
	equal "$(cat "out.during/$(samples 'select(.load == 1) | .during')/output.txt")" command_load
	contains "$(contest report out.jsonl)" "--during"

	measure -n 1 --command true --during 'echo again'
	equal "$(cat out.during/sample-1.2/output.txt)" again
}

# bats test_tags=unhurried
@test "a tracer that fails voids the sample, one that ignores SIGINT is ended, and a guest is refused" {
	exits 1 "--during exited with status 127; see output.txt in its folder sample-1" \
		measure -n 1 --command true --during no-such-tracer
	contains "$(cat out.during/sample-1/output.txt)" "not found"
	measure -n 1 --command true --during 'trap "" INT; trap "echo term; exit" TERM; sleep 98761 & wait'
	equal "$(cat out.during/sample-1.2/output.txt)" term
	refused "--during cannot trace a guest" --guest uml --during true
}
