#!/usr/bin/env bats
# The scan and fileops jobs.
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

# bats test_tags=sanitized,unhurried
@test "scan's totals are those of wc" {
	mkdir -p tree/a target
	cp "$BATS_TEST_DIRNAME"/../../lib/fs/*.c tree/a
	printf 'no newline' | tee tree/one >tree/two
	ln -s one tree/link
	# From version 9.5, wc takes any byte but white space for part of a word.
	[ "$(printf '\1' | LC_ALL=C wc -w)" -ne 0 ] || head -c 1M "$WORK/contest" >tree/binary
	measure -n 1 --dir target --job scan --set scan.tree=tree
	equal "$(jq '.cells[0] | .lines, .words, .bytes' report.json | xargs) total" \
		"$(find tree -type f -print0 | LC_ALL=C xargs -0 wc | tail -n 1 | xargs)"
	equal "$(cell no_load warm_written_kib)" null
}

# bats test_tags=unhurried
@test "scan shows what came from the device, and what access times wrote" {
	need_types ext4
	measure -n 2 --fs ext4:strictatime --fs ext4:noatime --fs ext4,tmpfs --size 64M --no-remake \
		--job scan --set scan.size=8M cacherun
	between 95 100 "$(cell no_load cold_device_pct ext4)"
	between 0 2 "$(cell no_load warm_device_pct ext4)" "$(cell cacherun cold_device_pct ext4)"
	lacks "$(cell no_load notes ext4)" "not cold"
	contains "$(cell no_load notes tmpfs)" "not cold"
	contains "$(cell cacherun notes ext4)" "not cold"
	between 150 2000 "$(cell no_load warm_written_kib ext4:strictatime)"
	between 0 50 "$(cell no_load cold_written_kib ext4:noatime)" "$(cell no_load cold_written_kib ext4)"
	equal "$(cell no_load cold_written_kib tmpfs)" null
	contains "$(contest report out.jsonl)" "not cold"
}

# bats test_tags=unhurried
@test "under relatime no sample writes access times, even where they are whole seconds" {
	need_types ext4
	measure -n 1 --fs ext4 --mkfs 'ext4=-I 128' --size 64M --job scan --set scan.size=8M
	between 0 50 "$(cell no_load cold_written_kib)" "$(cell no_load warm_written_kib)"
}

# bats test_tags=unhurried
@test "a first sample updates no access times that later ones would not" {
	need_types ext4
	list='find "$CONTEST_TARGET"/../.contest-*/*/kept -type f -printf "%p %A@\n" | sort'
	measure -n 1 --fs ext4 --size 64M --set compile.scale=0.01 ctar_load --set ctar_load.size=1M --warmup 0.1 \
		--before "$list >>'$PWD/before'" --after "$list >>'$PWD/after'"
	grep -q '/compile/kept/.*\.h ' before
	cmp before after
}

# bats test_tags=sanitized,unhurried
@test "any name survives the zip archive, but for a backslash, which is refused" {
	mkdir tree
	touch tree/$'e\xcc\x81' tree/$'a\xff\xfe' tree/$'\xc3\xa9\n'
	set -- -n 1 --job fileops --set fileops.tree=tree --set fileops.steps=7-12
	measure "$@"
	touch 'tree/a\b'
	exits 1 'cannot keep the name a\b' measure "$@"
}

# bats test_tags=sanitized,unhurried
@test "fileops has a row for each step and a column for each target, against a reference" {
	mkdir a b
	# Warm, because each cold step would wait for all that others have written to this disk.
	measure -n 3 --dir a --dir b --job fileops --set fileops.scale=0.002 --cache warm
	equal "$(cell no_load runs | xargs) $(samples '.phases | length' | sort -u)" "3 3 25"
	between 0.9999 1.0001 "$(jq -n --argjson ms "$(jq '.cells[0].unzip_ms' report.json)" \
		"$(samples 'select(.target == 0 and (.retaken | not)) | .phases.unzip.wall_ns' | sort -n | sed -n 2p) / 1e6 / \$ms")"
	equal "$(contest report --details out.jsonl | grep -cE '^ +[0-9]+ [a-z].* [0-9.]+ \(1\.00\)~? +[0-9.]+ \([0-9.]+\)\*?~?$')" 25
	contains "$(contest report --details out.jsonl)" "13 create a file of 264K"
	contest report --format json --reference "$(jq -r '.cells[1].fs' report.json)" out.jsonl |
		jq -e '.cells | .[1].zip_ms_ratio == 1 and (.[0].zip_ms_ratio * .[1].zip_ms / .[0].zip_ms - 1 | fabs < 1e-6)'
	refused 'there is no row "xfs"' --job fileops --reference xfs
}

# bats test_tags=unhurried
@test "picked steps alone are timed, start cold, really copy, and write what cannot be compressed" {
	need_types btrfs
	set -- -n 1 --fs btrfs:compress-force=zstd --size 256M --job fileops --set fileops.steps=copy_small,read_small
	measure "$@" cacherun
	between 0 0.5 "$(cell cacherun read_small_read_mib)"
	equal "$(samples 'select(.load == 0) | .phases | keys[]' | xargs)" "copy_small read_small"
	between 8 8.5 "$(cell no_load copy_small_read_mib)" "$(cell no_load read_small_read_mib)"
	between 8 9.5 "$(cell no_load copy_small_written_mib)"
	between 0 0.5 "$(cell no_load read_small_written_mib)"
	contains "$(contest report --details out.jsonl | xargs -0 | tr -s ' \n' ' ')" "step_cache=evict)"
	measure "$@" --cache warm
	contains "$(cell no_load job_params)" "step_cache=warm"
	between 0 0.5 "$(cell no_load read_small_read_mib)" "$(cell no_load copy_small_written_mib)"
	measure "$@" --cache warm --set fileops.sync=yes --warmup 0 fsync_load
	between 8 9.5 "$(cell no_load copy_small_written_mib)"
	equal "$(cell fsync_load copy_small_written_mib)" null
	refused "this run leaves them warm" "$@" --cache warm --set fileops.step_cache=evict
}

# bats test_tags=unhurried
@test "the three jobs work in a guest, under a load" {
	need_uml
	printf 'set number 50\nset transactions 20\nrun\n' >settings
	for job in "postmark config=settings .created_alone == 50" "scan size=1M .cold_device_pct >= 95" \
		"fileops scale=0.001 .zip_ms > 0 and .zip_ms < .time_s * 1000 and .find_files_read_mib > 0"; do
		read -r name setting claim <<<"$job"
		measure -n 1 --guest uml --disk ssd --cpu-speed 1 --fs jfs --size 64M --cache drop --warmup 0 --job "$name" --set "$name.$setting" fsync_load
		jq -e ".cells[1] | .load == \"fsync_load\" and $claim" report.json
	done
}
