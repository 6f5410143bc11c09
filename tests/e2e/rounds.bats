#!/usr/bin/env bats
# Which samples a run takes: by default, after failures, and after a disturbance.
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

# bats test_tags=unhurried
@test "by default there are five rounds, each on a new filesystem" {
	need_loops
	measure --no-retakes --size 32M --fs ext4 --command 'mkdir once'
	equal "$(cell no_load runs)" 5
	exits 1 "File exists" measure -n 2 --size 32M --fs ext4 --no-remake --command 'mkdir once'
	equal "$(cell no_load runs)" 1
}

# bats test_tags=unhurried,sanitized
@test "a plan's remake is taken back in either direction" {
	need_loops
	makes() { contest run --dry-run -n 2 --command true "$@" | grep -c 'making and filling'; }
	printf 'fs = ext4\nremake = no\n' >one.ini
	printf 'fs = ext4\nremake = yes\n' >each.ini
	equal "$(makes --plan one.ini) $(makes --plan one.ini --remake)" "1 2"
	equal "$(makes --plan each.ini) $(makes --plan each.ini --no-remake)" "2 1"
	refused "--no-remake cannot be used with --remake" --fs ext4 --remake --no-remake
}

# bats test_tags=unhurried,sanitized
@test "a cell that fails twice in the same way is left out of later rounds" {
	exits 1 "keeps failing in the same way" measure "${MARK_LOADED[@]}" --warmup 0 \
		--command '[ ! -e "$LOADED" ]' --load-command 'sleep 0.01'
	equal "$(cell no_load runs) $(cell command_load failed)" "5 2"
	# One that has worked, or that fails in new ways, goes on.
	exits 1 "4 samples failed" measure --no-retakes --command 'mkdir once'
	exits 1 "5 samples failed" measure --command 'echo >>count; exit $(wc -l <count)'
}

# bats test_tags=unhurried
@test "mem_load is set against a baseline that has its budget" {
	need_memory_cgroup
	measure -n 1 mem_load --set mem_load.budget=32M --set mem_load.backing=file --warmup 0 \
		--command 'if grep -q contest-.*memory /proc/self/cgroup; then sleep 0.3; fi'
	near "$(cell mem_load time_s) / $(cell mem_baseline time_s)" "$(cell mem_load ratio)"
	between 0.3 60 "$(cell mem_baseline time_s)"
}

# disturb_first OPTION...: ten samples of a spinning job, beside other work in its first attempt.
disturb_first() {
	local cpu hogs=()
	rm -rf first go
	mkfifo go
	for cpu in $(seq $((2 * $(nproc)))); do
		(: <go && exec "$WORK/spin" 0.15 "$cpu") 3>&- &
		hogs+=($!)
	done
	measure -n 10 --command "if mkdir first 2>/dev/null; then : >go; fi; $WORK/spin 0.15" "$@"
	wait "${hogs[@]}"
}

# bats test_tags=alone
@test "a disturbed sample is taken again, and counts neither as a run nor as a failure" {
	build_spin
	disturb_first
	equal "$(samples 'select(.number == 1 and .attempt == 1) | [.invalid, .disturbed, .retaken, .wall_ns > 0] | all')" true
	equal "$(cell no_load runs) $(cell no_load failed)" "10 0"
	disturb_first --no-retakes
	equal "$(samples .status | uniq -c | xargs)" "10 ok"
}

# bats test_tags=unhurried
@test "a command does not see the files that an earlier run has kept" {
	need_root
	measure -n 1 --keep --warmup 0.1 --command true --set read_load.size=1M read_load
	measure -n 1 --command 'find . -name file >"$TMPDIR/seen"'
	equal "$(<"$TMPDIR/seen")|$(find . -name file | wc -l)" "|1"
	rm -r .contest-kept-*
}
