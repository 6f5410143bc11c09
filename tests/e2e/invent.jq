# Turns the header of tests/fixtures/format-1.jsonl into a run with known figures.
# With no load the job takes 10 s, give or take 2%. Under load L on row R, both counted from 1, it
# takes 1 + L x R / 4 times as long, while the load makes R passes a second.
# Arguments: $rows, $rounds, $points in each timeline, and $text for wherever a user's words go.
def ramp($total): [range(1; $points + 1) | $total * . / $points | round];
def waves($total; $phase):
	[foreach range($points) as $i (0; . + $total / $points * (1 + ($i / 3 + $phase | sin) / 2); round)];

select(.record == "header")
| .command = ["contest", "run", "--label", $text]
| .kernels[0].label = $text
| .machine.cpu = $text
| .plan.notes = [$text]
| .plan.targets = [range($rows) as $i | .plan.targets[0] | .mount_options = "\($text)\($i + 1)"]
| .plan.loads = [("no_load", "a_load", "b_load", "c_load", "d_load") | {name: ., params: {}}]
| .plan.loads[4].params.command = $text
| .,
	(.run as $run
	| range($rounds) as $round | range(5) as $load | range($rows) as $row
	| (1e10 * (1 + $load * ($row + 1) / 4) * (1 + (($round + $load) % 5 - 2) / 100) | round) as $wall
	| {
		record: "sample", $run, status: "ok", number: (($round * 5 + $load) * $rows + $row + 1),
		round: ($round + 1), kernel: 0, $load, target: $row, job_target: $row, wall_ns: $wall,
		job_cpu_ns: 1e10, load_cpu_ns: (if $load > 0 then $wall / 4 | round else 0 end),
		load_passes: (if $load > 0 then ($row + 1) * $wall / 1e9 else 0 end),
		facts: {mkfs: $text},
		monitors: {online_cpus: 2, job_cpu_ns: 1e10, idle_ns: ($wall / 2 | round), steal_ns: 0},
		timeline: {
			at_us: ramp($wall / 1e3), job_cpu_us: ramp(1e7), io_stall_us: waves(4e6; $round),
			load_micropasses: waves($load * ($row + 1) * 1e7; $round + 1),
			device_read_bytes: waves(1e8; $round + 2), device_written_bytes: waves(1e9; $row)
		}
	})
