#!/usr/bin/env bats
# The known results that need no kernel build, in small: contest must not lose the ability to see them.
# bats file_tags=unhurried
# shellcheck source=tests/e2e/helpers.bash
source "$BATS_TEST_DIRNAME/helpers.bash"

SMALL=(-n 1 --guest uml --parallel 1 --no-retakes --memory 64M --fs ext4 --size 128M)
# A drive that reorders nothing, so that one sample is enough: on hdd, each read either slips in
# between a stream's requests or waits long, and a short job's Time varies tenfold.
IN_ORDER=(--disk 'ide2002:depth=32,request=128K')

# slower_without LOAD FACTOR: the first row takes at least FACTOR times as long as the second.
slower_without() {
	between "$2" 1000 "$(cell "$1" time_s | jq -s '.[0] / .[1]')"
}

@test "writeback throttling shortens reads beside a buffered writer" {
	need_uml
	# 2000 is the default for flash. The 75000 of a rotating disk gains too little for one sample.
	measure "${SMALL[@]}" "${IN_ORDER[@]}" --job scan --set scan.size=256K io_load \
		--vary queue.wbt_lat_usec=0,2000
	slower_without io_load 1.5
}

@test "mq-deadline protects a reader from one of the idle class" {
	need_uml
	measure "${SMALL[@]}" "${IN_ORDER[@]}" --job scan --set scan.size=256K read_load --warmup 0.1 \
		--set read_load.size=16M --set read_load.ionice=idle --vary queue.iosched/prio_aging_expire=0,10000
	slower_without read_load 2
}

@test "a program starts sooner under bfq beside a sequential reader" {
	need_uml
	# bfq also favours the reader, as a program that has just started, for its first 60M.
	measure "${SMALL[@]}" --disk hdd --job startup --set startup.program=ls --set startup.starts=1 \
		read_load --set read_load.size=32M --warmup 0.8 --vary queue.scheduler=mq-deadline,bfq
	slower_without read_load 1.5
}

@test "scripts/known-results finds that an aged tree is slower, keeps the result, and prints a miss" {
	need_uml
	local script=$BATS_TEST_DIRNAME/../../scripts/known-results
	mkdir plans
	printf '%s\n' '# reported: slower' '# figure: time_s' guest=uml parallel=1 memory=64M disk=hdd \
		size=32M fs=ext4 job=scan scan.size=1M vary=fs.age=1,0 >plans/aged.ini
	equal "$(CONTEST=contest "$script" -n 4 -p plans -o kept | tail -n 1)" "  found"
	# This would fail if it ran again.
	sed -i 's/time_s/cpu_pct/; s/=hdd/=floppy/' plans/aged.ini
	contains "$(CONTEST=contest "$script" -p plans -o kept)" "  missed: "
	printf '# undo: fs/open.c d\n' >plans/built.ini
	CONTEST=contest exits 1 "" "$script" -p plans -o kept built
}

@test "scripts/vary-study prints the published table from the published results" {
	local top=$BATS_TEST_DIRNAME/../.. table
	cp -rL "$top/results/published/varied" .
	table=$(CONTEST=contest "$top/scripts/vary-study" -o varied)
	contains "$table" "ext3 over xfs"
	contains "$(cat "$top/results/published/README.md")" "$table"
}
