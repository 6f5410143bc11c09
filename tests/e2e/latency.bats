#!/usr/bin/env bats
# --job commit, $CONTEST_FIGURES and the job's peak memory.
# bats file_tags=unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

# A disk without a cache, on which every write takes 10 ms.
FLAT=(-n 1 --guest uml --memory 64M --fs ext4 --size 64M --disk cloud:write_latency=10ms --cpu-speed 8)

@test "with no load, a commit takes as long as the writes that it waits for" {
	need_uml
	measure "${FLAT[@]}" --job commit --set commit.duration=3s --set commit.call=fdatasync \
		--vary commit.overwrite=yes,no no_load
	# An append waits for its data, then for the journal's blocks, then for its commit block.
	between 9 11 "$(cell no_load commit_p50_ms | sort -n | head -1)"
	between 27 33 "$(cell no_load commit_p50_ms | sort -n | tail -1)"
	equal "$(samples .counters.commits | xargs)" "30 30"
	equal "$(cell no_load commit_p99_ms | xargs)" "null null"
}

@test "a stall of one second shows in the maximum, and in each commit that was due during it" {
	need_uml
	measure "${FLAT[@]}" --job commit --set commit.duration=1.5s --set commit.pace=80 \
		--set commit.overwrite=yes --set commit.call=fdatasync --warmup 0 \
		--load-command 'sleep 0.3; fsfreeze -f .; sleep 1; fsfreeze -u .; sleep 9'
	# Of 120 commits, 12.5 ms apart, 80 are due in the stall. The p99 is the second of those, and the
	# median the 61st. Freezing takes a few writes too.
	between 1000 1200 "$(cell command_load commit_max_ms)"
	between 0 25 "$(jq -n "$(cell command_load commit_max_ms) - $(cell command_load commit_p99_ms)")"
	between 725 775 "$(jq -n "$(cell command_load commit_max_ms) - $(cell command_load commit_p50_ms)")"
	between 9 15 "$(cell no_load commit_p99_ms)"
}

@test "commits that the disk cannot keep up with share a sync, or else queue" {
	need_uml
	measure "${FLAT[@]}" --job commit --set commit.duration=1s --set commit.pace=200 \
		--set commit.overwrite=yes --set commit.call=fdatasync --vary commit.group=yes,no no_load
	# A commit waits for the sync under way, less the 5 ms between two, and then for its own.
	between 15 23 "$(cell no_load commit_max_ms | sort -n | head -1)"
	# The last of 200 is due after 1 s, and done after 2 s.
	between 1000 1100 "$(cell no_load commit_max_ms | sort -n | tail -1)"
}

@test "the p99 of commits is fio's, which reports it from within a guest" {
	need_uml
	need_programs fio
	local disk=(-n 1 --guest uml --memory 512M --fs ext4 --size 64M --disk ide2002 --cpu-speed 8) fio
	measure "${disk[@]}" no_load --command 'fio --name=log --rw=write --bs=4k --size=1200k \
		--fallocate=none --fsync=1 --rate_iops=10 --output-format=json |
		jq -r "\"fio_p99_ms=\(.jobs[0].sync.lat_ns.percentile[\"99.000000\"] / 1e6)\"" >>"$CONTEST_FIGURES"'
	fio=$(samples .figures.fio_p99_ms)
	measure "${disk[@]}" --job commit --set commit.duration=30s no_load
	between 0.85 1.15 "$(jq -n "$(cell no_load commit_p99_ms) / $fio")"
}

# bats test_tags=sanitized
@test "a command's figures are read however they were saved, and anew for each sample" {
	measure -n 2 no_load cacherun --command \
		'printf "\357\273\277# a comment\r\n\r\n rows_per_s = 1.5e3 \r\nDrift=\"-2\" # and another" >>"$CONTEST_FIGURES"'
	equal "$(samples "[.figures.rows_per_s, .figures.Drift] == [1500, -2]" | xargs)" "true true true true"
}

# bats test_tags=sanitized
@test "a bad line of figures fails the sample, and is quoted" {
	local lines cause
	while IFS='|' read -r lines cause; do
		rm -f out.jsonl
		exits 1 "$cause" contest run -n 1 --out out.jsonl no_load --command "{ $lines; } >\$CONTEST_FIGURES"
		equal "$(samples '[.status, .wall_ns, .figures] | tojson')" '["failed",null,null]'
	done <<-'END'
		echo a=1; echo fast|line 2 of $CONTEST_FIGURES, "fast": it is not NAME=NUMBER
		echo a=1,5|"a=1,5": its value is not a number
		echo a=|"a=": its value is not a number
		echo a=nan|"a=nan": its value is not a number
		echo '<b>=1'|"<b>=1": a name starts with a letter
		printf 'a%048d=1' 0|has at most 48 letters
		echo a=1; echo a=2|an earlier line has that name
		seq -f a%g=1 33|at most 32 figures
		head -c 1M /dev/zero|is larger than 64K
	END
}

# Not under the sanitizers, whose own memory exceeds that of a small program.
@test "peak memory is that of the job's largest process, and never contest's own" {
	measure -n 1 --no-monitors no_load --command 'dd if=/dev/zero of=/dev/null bs=64M count=1; true'
	between 65536 70000 "$(samples .monitors.max_rss_kib)"
	measure -n 1 no_load --command 'exec grep VmHWM /proc/self/status >"$TMPDIR/peak"'
	between -600 600 "$(samples ".monitors.max_rss_kib - $(tr -dc 0-9 <"$TMPDIR/peak")")"
	measure -n 1 no_load --job commit --set commit.duration=10ms
	equal "$(samples .monitors.max_rss_kib)" null
}

# Two readers of large files, on a disk that seeks between them.
READERS=(-n 1 --memory 128M --fs ext4 --disk ide2002 --no-monitors read_load
	--set read_load.size=32M --set read_load.direct=yes
	--set 'command.prepare=dd if=/dev/zero of=f bs=1M count=48 conv=fsync'
	--command 'dd if=f of=/dev/null bs=512k iflag=direct')

# Debian's User-Mode Linux has no weights, and none of its kernels has io.latency.
need_io_groups() {
	[ -n "${IO_GROUPS_UML-}" ] ||
		skip "needs IO_GROUPS_UML: a built UML with BFQ_GROUP_IOSCHED, BLK_CGROUP_IOCOST and BLK_CGROUP_IOLATENCY"
}

@test "under bfq, two readers share the disk as their weights say" {
	need_io_groups
	measure --guest "uml:$IO_GROUPS_UML" "${READERS[@]}" --warmup 0.5 --set queue.scheduler=bfq \
		--set queue.iosched/low_latency=0 --vary job.io_weight=25,100,400
	local ratios
	mapfile -t ratios < <(cell read_load ratio)
	# Against the load's 100, the job has a fifth, a half and four fifths of the disk.
	between 4.2 5.8 "${ratios[0]}"
	between 1.7 2.3 "${ratios[1]}"
	between 1.1 1.45 "${ratios[2]}"
}

@test "with a target for io.cost, weights count under mq-deadline too" {
	need_io_groups
	measure --guest "uml:$IO_GROUPS_UML" "${READERS[@]}" --warmup 5 \
		--set queue.io_cost_lat_usec=15000 --vary job.io_weight=10,1000
	between 2 100 "$(cell read_load ratio | jq -s '.[0] / .[1]')"
}

@test "a latency target for the job throttles a load with a deep queue" {
	need_io_groups
	measure --guest "uml:$IO_GROUPS_UML" "${READERS[@]}" --warmup 0.5 --set read_load.workers=8 \
		--set read_load.size=8M --vary job.io_latency=none,5ms
	between 1.3 100 "$(cell read_load ratio | jq -s '.[0] / .[1]')"
}

@test "a kernel without io.latency or io.cost refuses them before any sample" {
	need_uml
	local small=(contest run "${VIRTUAL_GUEST[@]}" --fs ext2 --size 32M --command true no_load)
	exits 2 "io_latency: the kernel lacks BLK_CGROUP_IOLATENCY" "${small[@]}" --set job.io_latency=10ms
	exits 2 "the kernel lacks BLK_CGROUP_IOCOST" "${small[@]}" --set queue.io_cost_lat_usec=10000
}

@test "between separate runs in virtual time, a slower commit is worse, and no drift" {
	need_uml
	for ms in 2 20; do
		contest run -q -n 3 --guest uml --memory 64M --fs ext4 --size 16M --no-remake --no-monitors --out $ms.jsonl \
			--disk cloud:write_latency=${ms}ms --job commit --set commit.duration=1s no_load >$ms.txt
	done
	contains "$(tr -s '\n ' ' ' <2.txt)" "The p99 is unknown below 100 commits"
	# The slower disk stands for a slower kernel.
	jq -c --slurpfile old 2.jsonl 'if .record == "header" then .plan.targets = $old[0].plan.targets else . end' 20.jsonl >new.jsonl
	exits 3 "" contest compare --on commit_p50_ms 2.jsonl new.jsonl
	exits 2 "runs for a set time" contest report --goal 'ratio<1.1' 2.jsonl
}
