#!/usr/bin/env bats
# Virtual time, and guests side by side. The guest's clock does not see a busy host.
# bats file_tags=unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

VIRTUAL=(--guest uml --memory 64M --size 64M --disk hdd)

@test "a long sleep and a capped load are skipped, and --timeout goes by the guest's clock" {
	need_uml
	measure -n 1 "${VIRTUAL[@]}" --no-monitors --command 'sleep 600'
	between 600 600.5 "$(cell no_load time_s)"
	equal "$(cell no_load clock)" virtual
	between 0 300e9 "$(samples .host_wall_ns)"
	for format in text mail markdown html; do
		contains "$(contest report --format $format out.jsonl | tr -s '\n ' ' ')" "virtual time"
	done
	measure -n 1 "${VIRTUAL[@]}" --command 'sleep 30' --no-monitors io_load --set io_load.rate=100K --set io_load.size=1M
	between 97000 108000 "$(cell io_load load_written_bytes_per_s)"
	exits 1 "ran past --timeout" measure -n 1 "${VIRTUAL[@]}" --no-monitors --timeout 1m --command 'sleep 61'
}

@test "--max-time goes by the host's clock" {
	need_uml
	measure -n 2 "${VIRTUAL[@]}" --no-monitors --max-time 2m --before 'sleep 130' --command 'sleep 130'
	equal "$(cell no_load runs)" 2
	exits 1 "ran past --max-time" measure -n 1 "${VIRTUAL[@]}" --max-time 9s --before 'sleep infinity' --command true
}

@test "fio sees the model's time through the time-stamp counter too" {
	need_uml
	need_programs fio
	measure -n 1 --guest uml --size 64M --disk cloud:latency=20ms --command '
		fio --name=reads --filename=/dev/vda --readonly --direct=1 --rw=randread --clocksource=cpu \
			--time_based --runtime=10 --minimal | cut -d";" -f8 | sed "s/^/<3>/" >/dev/kmsg'
	between 10 12 "$(cell no_load time_s)"
	# Each read also takes the guest up to 0.4 ms of CPU time, and fio rounds down.
	between 48 50 "$(samples .kernel_log)"
}

@test "a timer that the guest's kernel does not set again rings again after a tick" {
	local top=$BATS_TEST_DIRNAME/../..
	cc -o "$WORK/lost_timer" "$BATS_TEST_DIRNAME/lost_timer.c"
	# A struct shared_clock with a cpu_speed of 2.
	printf '\0\0\0\0\0\0\0\100' >clock
	truncate -s 4K clock
	between 10 12 "$(timeout 20 env CONTEST_CLOCK=9 LD_PRELOAD="$top/build/uml_preload.so" "$WORK/lost_timer" 9<>clock)"
}

@test "the time-stamp counter can be read from the very end of a page" {
	need_uml
	cc -x c -o "$WORK/edge" - <<-'EOF'
		#include <string.h>
		#include <sys/mman.h>
		int main(void)
		{
			char *page = mmap(0, 8192, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON, -1, 0);

			memcpy(page + 4089, "\x0f\x31\x0f\x01\xf9\xc3", 6); /* rdtsc; rdtscp; ret */
			return !((long (*)(void))(page + 4089))();
		}
	EOF
	measure -n 1 "${VIRTUAL[@]}" --command "$WORK/edge"
}

@test "--cpu-speed scales the CPU's time and not the disk's, and a fast CPU is not taken for hung" {
	need_uml
	local spin='i=0; while [ $i -lt 200000 ]; do i=$((i + 1)); done'
	measure -n 1 "${VIRTUAL[@]}" --cpu-speed 0.125 --command "$spin"
	slow=$(cell no_load time_s)
	CONTEST_WATCHDOG=3s measure -n 1 "${VIRTUAL[@]}" --cpu-speed 8 --command "$spin"
	between 30 130 "$(jq -n "$slow / $(cell no_load time_s)")"
	contains "$(contest report out.jsonl | xargs -0 | tr -s '\n ' ' ')" "virtual time (CPU x8)"

	measure -n 1 "${VIRTUAL[@]::6}" --disk ssd --cpu-speed 0.125 --command true
	contains "$(cell no_load notes)" "limited by the CPU"
	measure -n 1 "${VIRTUAL[@]::6}" --disk ssd --cpu-speed 64 --command '
		dd if=/dev/vda of=/dev/null bs=4K count=4000 iflag=direct'
	lacks "$(cell no_load notes)" "limited by"
	between 0.34 0.38 "$(cell no_load time_s)"
}

@test "LCPU% and CPU% are right beside a load that the ticks never see" {
	need_uml
	cc -O1 -o "$WORK/duty" "$BATS_TEST_DIRNAME/duty.c"
	build_spin
	measure -n 1 "${VIRTUAL[@]}" --command 'sleep 3' --load-command "$WORK/duty 2"
	between 9 12 "$(cell command_load lcpu_pct)"
	measure -n 1 "${VIRTUAL[@]}" --command "$WORK/spin 0.5" --load-command "$WORK/duty 6"
	between 24 36 "$(cell command_load lcpu_pct)"
	between 60 76 "$(cell command_load cpu_pct)"
	measure -n 1 "${VIRTUAL[@]}" --clock real --no-retakes --command 'sleep 1' --load-command "$WORK/duty 6"
	between 10 90 "$(cell command_load lcpu_pct)"
}

@test "guests side by side fill one results file, which resumes and stops as before" {
	need_uml
	# A guest's /tmp is its own, so the file in it tells which guest took a sample.
	set -- "${VIRTUAL[@]}" --fs ext2,jfs --no-monitors --command true cacherun --before '
		[ -e /tmp/guest ] || cat /proc/sys/kernel/random/uuid >/tmp/guest
		echo "<3>$(cat /tmp/guest)" >/dev/kmsg'
	guests_by() { samples "\"\($1) \(.kernel_log)\"" | sort -u | wc -l; }
	measure -n 3 --parallel 2 "$@" 2>/dev/null
	equal "$(samples .number | sort -n | xargs)" "$(seq 12 | xargs)"
	equal "$(guests_by 0) $(guests_by '[.round, .target]')" "2 6"

	head -n 6 out.jsonl >cut.jsonl
	mv cut.jsonl out.jsonl
	contest run -q --resume --parallel 1 --out out.jsonl >/dev/null 2>&1
	equal "$(samples .number | sort -n | xargs)" "$(seq 12 | xargs)"

	measure -n 3 --parallel 2 --no-remake --until 50% "$@" 2>/dev/null
	equal "$(guests_by 0) $(guests_by .target)" "2 2"
	lacks "$(cell cacherun notes)" "goal not reached"
	equal "$(samples .round | xargs)" "$(samples .round | sort -n | xargs)"
}

@test "a failure while one guest removes a filesystem goes with the next sample on it, in any guest" {
	need_uml
	# A mount below the filesystem keeps it from being unmounted.
	measure -n 8 --parallel 2 "${VIRTUAL[@]}" --no-monitors --command true --after '
		[ "$CONTEST_ROUND" != 1 ] || mount -t tmpfs tmpfs "$CONTEST_TARGET"' 2>errors
	contains "$(cat errors)" "while the filesystem was removed"
	equal "$(cell no_load runs) $(cell no_load failed)" "8 1"
}

@test "the clock parts cells, older files are in real time, and --resume keeps a file's clock" {
	need_uml
	contest run -q -n 2 --out real.jsonl "${VIRTUAL[@]}" --clock real --no-retakes --command true >/dev/null
	jq -c 'del(.plan.clock, .plan.parallel) |
		if .record == "header" then .command -= ["--clock", "real"] else . end' real.jsonl |
		head -n 2 >out.jsonl
	contest run -q --resume --out out.jsonl --format json >report.json
	equal "$(cell no_load clock) $(cell no_load runs)" "real 2"
	measure -n 2 "${VIRTUAL[@]}" --command true
	contest report --format json real.jsonl out.jsonl >report.json
	equal "$(cell no_load clock | sort | xargs)" "real virtual"
	exits 2 "clock: real -> virtual" contest compare real.jsonl out.jsonl
}

@test "a guest whose clock fails its check runs in real time, unless virtual time was asked for" {
	need_uml
	# This kernel gets the library, but not the clock.
	cc -x c -static -o "$WORK/linux" - <<-EOF
		#include <stdlib.h>
		#include <unistd.h>
		const char *drivers = "virtio_uml.device virtio_blk.queue_depth";
		int main(int count, char **words)
		{
			unsetenv("CONTEST_CLOCK");
			return execv("$(command -v linux.uml)", words);
		}
	EOF
	set -- -n 1 --no-retakes --guest "uml:$WORK/linux" "${VIRTUAL[@]:2}" --command true
	exits 0 "The clock is real, not virtual: " measure "$@"
	equal "$(cell no_load clock)" real
	contains "$(contest report out.jsonl | tr -s '\n ' ' ')" "the guest does not tell it the time"
	exits 1 "the guest does not tell it the time" measure "$@" --clock virtual
	exits 1 "its idle time is not skipped" measure -n 1 --guest "uml:$WORK/linux" --memory 64M --fs tmpfs \
		--size 1M --command true --clock virtual
}

# bats test_tags=sanitized
@test "virtual time is refused where it would be wrong" {
	need_programs linux.uml
	refused "--clock virtual: it is for --guest uml" --clock virtual
	refused "every disk must be a model" --guest uml --disk hdd,host --clock virtual
	refused "--cpu-speed needs virtual time" --guest uml --cpu-speed 2
	refused "--parallel needs virtual time, and the clock is real" "${VIRTUAL[@]}" --clock real --parallel 2
	refused "--cpu-speed" "${VIRTUAL[@]}" --cpu-speed 0
	exits 0 "" contest run --dry-run --guest uml --disk hdd,host
	lacks "$OUT" "virtual time"

	printf 'guest = uml\ndisk = hdd\ncpu-speed = 0.5\ncommand = true\n' >slow.ini
	exits 0 "" contest run --dry-run --plan slow.ini --disk ssd
	contains "$OUT" "virtual time, CPU speed 0.5"
	for options in "--clock real" "--disk ssd,host" "--without disk" "--dir ."; do
		# shellcheck disable=SC2086
		exits 0 "" contest run --dry-run --plan slow.ini $options
		lacks "$OUT" "virtual time"
	done
}

@test "a fast model raises the CPU's speed for every row, and the report says so" {
	need_uml
	measure -n 1 --guest uml --memory 64M --size 64M --fs ext2 --disk hdd,nvme,ssd --command true
	equal "$(head -n 1 out.jsonl | jq ".plan.cpu_speed | $PLAIN_NUMBERS")" 128
	contains "$(contest report out.jsonl | tr -s '\n ' ' ')" "128 times"
}
