#!/usr/bin/env bats
# --until, --max-time, --fairness, and what the monitors see.
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

# agrees FIGURE FILTER: it is above 0, and is what the filter makes of the one loaded sample.
agrees() {
	between 0.999 1.001 "$(samples "select(.load == 1) | $1 / ($2)")"
}

# bats test_tags=sanitized
@test "--until spends its rounds on the cells that need them" {
	mkdir calm wild
	# Ended by a count of rounds, since how many fit in a time depends on the machine.
	exits 143 "" sh -c 'export RUN=$$; exec contest run -q --out out.jsonl "$@"' - \
		--no-retakes --dir calm --dir wild --cache warm --warmup 0 --until 80% --load-command 'sleep 1' \
		--after '[ $CONTEST_ROUND -le 12 ] || kill $RUN' --command '
		echo >>count; [ "${PWD##*/}" = wild ] && [ $(($(wc -l <count) % 3)) -ne 0 ] || sleep 0.1'
	contest report --format json out.jsonl >report.json
	read -r calm wild < <(cell command_load runs | xargs)
	between 5 9 "$calm"
	between 12 13 "$wild"
	equal "$(cell no_load runs | head -n 1)" "$calm"
	between 12 13 "$(cell no_load runs | tail -n 1)"
	equal "$(cell command_load notes | grep -n "goal not reached" | cut -d: -f1)" 2
	jq -e '.cells[2] | .ratio_hi <= 1.8 * .ratio and .ratio_lo < .ratio' report.json
}

# bats test_tags=sanitized
@test "--max-time ends a run whose goal is out of reach" {
	exits 0 "--max-time ends the run" measure --until 0.0001% --max-time 2s --cache warm --command 'sleep 0.1'
	# No more rounds of 0.1 s fit, however fast the machine.
	between 1 20 "$(cell no_load runs)"
}

# bats test_tags=sanitized,unhurried
@test "--until gives up on a job that keeps failing, and bad goals are refused" {
	exits 1 "2 samples failed" measure --until 1 --command false
	exits 1 "before the end of the first round" measure --max-time 0.01 --command true --set command.prepare='sleep 0.1'
	refused "not a percentage" --until 0%
	refused "needs a load" --until 3% --until-on stretch --command true
	refused "not one of ratio and stretch" --until 3% --until-on time
	refused "give one" --probes --no-monitors
}

@test "on one CPU, a spinning load keeps half of its rate, and the job's extra time is waiting" {
	build_spin
	measure -n 1 --cpus 1 --fairness --command 'spin 0.7' --load-command 'spin 0.1'
	between 40 62 "$(cell command_load kept_pct)"
	contains "$(contest report --details out.jsonl)" "Kept%"
	between 0.55 0.95 "$(cell command_load waiting_s)"
	between -0.05 0.05 "$(cell command_load cpu_growth_s)"
	agrees "$(cell command_load wakeup_p50_ms)" '.monitors.wakeup_p50_ns / 1e6'
	equal "$(cell no_load probe_read_p50_ms) $(cell no_load kept_pct)" "null null"
	jq -e '.cells[1].samples[0].timeline | (.at_us | length >= 3 and . == sort) and .job_cpu_us[-1] > 690000' report.json
	[ "$(cell no_load cpu_stall_pct)" = null ] || between 40 60 "$(cell command_load cpu_stall_pct)"
}

@test "the journal's threads, flushes and amplification show under fsync_load" {
	need_types ext4
	measure -n 1 --fs ext4 --command 'sleep 0.3' fsync_load
	between 2 20 "$(cell fsync_load write_amplification)"
	measure -n 1 --fs ext4 --probes --command 'sleep 0.6' fsync_load
	equal "$(cell fsync_load write_amplification)" null
	agrees "$(cell fsync_load device_flushes_per_s)" '.monitors.device_flushes / (.load_wall_ns // .wall_ns) * 1e9'
	agrees "$(cell fsync_load device_latency_ms)" '.monitors | .device_wait_ns / .device_requests / 1e6'
	agrees "$(cell fsync_load probe_read_p50_ms)" '.monitors.read_p50_ns / 1e6'
	agrees "$(cell fsync_load probe_fsync_max_ms)" '.monitors.fsync_max_ns / 1e6'
	equal "$(samples '.monitors.fsync_p50_ns <= .monitors.fsync_max_ns and .monitors.fsync_max_ns < .wall_ns * 1.1' | xargs)" \
		"true true"
	near "$(samples 'select(.load == 0) | 1 + .monitors.idle_ns / (.load_wall_ns // .wall_ns) * 100')" "1 + $(cell no_load idle_pct)"
	[ "$(cell no_load kernel_threads_pct)" = null ] || contains "$(cell fsync_load top_threads)" jbd2/loop
	contest report --explain out.jsonl >explained
	contains "$(cat explained)" "4K fsync/ms"
	exits 0 "" contest report --format csv explained
	equal "$ERR $(wc -l <<<"$OUT")" " 3"
}

# bats test_tags=sanitized,alone
@test "a neighbour is flagged without its name, and --no-monitors records nothing" {
	touch spinning
	sh -c 'while [ -e spinning ]; do :; done' 3>&- &
	measure -n 1 --command 'sleep 0.4'
	rm spinning
	wait $!
	contains "$(cell no_load disturbed_by)" "other processes"
	equal "$(samples '.threads | has("sh")')" false
	contains "$(contest report out.jsonl)" "1 disturbed"
	measure -n 1 --no-monitors --command true
	equal "$(samples '[.monitors.idle_ns, .timeline] | @json') $(cell no_load disturbed)" "[null,null] null"
	contains "$(contest report --explain out.jsonl | tr -s ' ')" "n/a n/a n/a n/a n/a"
}

@test "a CPU quota is flagged" {
	need_root
	own=/sys/fs/cgroup/cpu$(sed -n 's/^[0-9]*:cpu://p' /proc/self/cgroup)
	[ -w "$own/cpu.cfs_quota_us" ] || skip "needs the cpu controller of cgroup v1"
	mkdir "$own/contest-quota"
	echo 20000 >"$own/contest-quota/cpu.cfs_quota_us"
	ended=0
	sh -c 'echo $$ >"$0/cgroup.procs"; exec "$@"' "$own/contest-quota" contest run -q -n 1 --out out.jsonl \
		--format json --command 'timeout 0.3 sh -c "while :; do :; done" || true' >report.json || ended=$?
	rmdir "$own/contest-quota"
	equal $ended 0
	contains "$(cell no_load disturbed_by)" "CPU throttling"
}

# bats test_tags=sanitized,unhurried
@test "a kernel message marks only the row whose device it names" {
	need_types ext4 tmpfs
	[ -w /dev/kmsg ] || skip "cannot write to the kernel's log"
	# Without discard underneath, mkfs makes the kernel complain.
	mkdir "$WORK/mnt"
	mount -t tmpfs -o size=80M none "$WORK/mnt"
	measure -n 1 --no-retakes --fs ext4 --size 32M --workdir "$WORK/mnt" --tag own,other --command true --before '
		device=${CONTEST_DEVICE##*/}; [ $CONTEST_TAG = own ] || device=${device}000
		echo "<3>a test of contest: error on $device" >/dev/kmsg'
	equal "$(samples 'select(.target == 0) | .kernel_log == "a test of contest: error on " + .facts.device')" true
	equal "$(samples 'select(.target == 1) | .kernel_log')" null
}

# bats test_tags=unhurried
@test "a sample has the whole stack as its hook left it" {
	need_types ext4
	measure -n 1 --fs ext4:commit=7 --size 32M --command true \
		--before 'echo "write through" >"$CONTEST_QUEUE/write_cache"' \
		--after 'echo "write back" >"$CONTEST_QUEUE/write_cache"'
	equal "$(samples '.facts | .write_cache, .backing, .mkfs_version, .default_options, .vm.dirty_ratio')" \
		"write through
$(findmnt -no FSTYPE -T . | tail -n 1)
$(mkfs.ext4 -V 2>&1 | head -n 1)
data=ordered,barrier,delalloc
$(cat /proc/sys/vm/dirty_ratio)"
}

# bats test_tags=unhurried
@test "cgroups that someone removes between samples are made again" {
	need_cgroup_v2
	for group in "${OWN_CGROUPS[@]}"; do
		echo "rmdir $group/contest-\$(printf %07d \$RUN)-*/*/ $group/contest-\$(printf %07d \$RUN)-* && echo >>$WORK/removed"
	done >"$WORK/remove"
	sh -c 'export RUN=$$; exec contest run -q -n 2 --out out.jsonl "$@"' - \
		--before "sh $WORK/remove; true" --command true >/dev/null
	[ -s "$WORK/removed" ]
	equal "$(samples '.job_cpu_ns > 0' | xargs)" "true true"
}
