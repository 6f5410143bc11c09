# Results files with known figures, made from a fixture's records, for tests of the reports.
FIXTURES=$BATS_TEST_DIRNAME/../fixtures

# results FILE [FILTER]: five rounds on three filesystems, with FILTER applied to the header.
#          no_load  io_load  Ratio
#   ext4   40       80       2
#   xfs    60       90       1.5
#   btrfs  50       200      4       (mounted with noatime,compress=zstd)
results() {
	local run=$1
	jq -cs --arg run "$run" '
		.[1] as $sample |
		(.[0] | .run = $run | .kernels[0].label = "old" |
			.plan.loads |= [.[0], (.[1] | .name = "io_load" | .job_elsewhere = false | .device_use = null)] |
			.plan.targets |= [.[0] | .mount_options = "" | ., .type = "xfs",
				(.type = "btrfs" | .mount_options = "noatime,compress=zstd")] | '"${2:-.}"'),
		(range(5) as $round | range(3) as $target | range(2) as $load | $sample + {
			run: $run, number: (1 + $round * 6 + $target * 2 + $load), round: ($round + 1),
			load: $load, target: $target, job_target: $target, device_read_bytes: $sample.load_read_bytes,
			wall_ns: ([[40, 80], [60, 90], [50, 200]][$target][$load] *
				(998 + ($round + $target + 2 * $load) % 5) * 1000000)})
	' "$FIXTURES/format-1.jsonl" >"$1"
}

# with_waits FILE STACK: its records, with the job in STACK for 75% of its time and otherwise running.
with_waits() {
	jq -c --arg stack "$2" 'if .wall_ns then .job_cpu_ns = .wall_ns / 4 |
		.waits = {source: "stack", looks: 100, covered_ns: .wall_ns,
			stacks: {"[runnable]": (.wall_ns / 4), ($stack): (.wall_ns * 3 / 4)}} else . end' "$1"
}

# prose OPTION...: a report on one line.
prose() {
	contest report "$@" | tr -s ' \n' ' '
}
