#!/usr/bin/env bats
# The scan and fileops jobs.
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

# bats test_tags=sanitized,unhurried
@test "scan's totals are those of wc" {
	mkdir -p tree/a target
	cp "$BATS_TEST_DIRNAME"/../../lib/*.c tree/a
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
	measure -n 2 --fs ext4:strictatime --fs ext4:noatime --fs ext4,tmpfs --job scan --set scan.size=8M \
		cacherun
	between 95 100 "$(cell no_load cold_device_pct ext4)"
	between 0 2 "$(cell no_load warm_device_pct ext4)" "$(cell cacherun cold_device_pct ext4)"
	lacks "$(cell no_load notes ext4)" "not cold"
	contains "$(cell no_load notes tmpfs)" "not cold"
	contains "$(cell cacherun notes ext4)" "not cold"
	between 150 2000 "$(cell no_load warm_written_kib ext4:strictatime)"
	between 0 50 "$(cell no_load cold_written_kib ext4:noatime)" "$(cell no_load cold_written_kib ext4)"
	equal "$(cell no_load cold_written_kib tmpfs)" null
	contains "$(contest report --format classic out.jsonl)" "  not cold: tmpfs"
}

# bats test_tags=unhurried
@test "under relatime no sample writes access times, even where they are whole seconds" {
	need_types ext4
	measure -n 1 --fs ext4 --mkfs 'ext4=-I 128' --job scan --set scan.size=8M
	between 0 50 "$(cell no_load cold_written_kib)" "$(cell no_load warm_written_kib)"
}

# bats test_tags=unhurried
@test "a first sample updates no access times that later ones would not" {
	need_types ext4
	list='find "$CONTEST_TARGET"/../.contest-*/*/kept -type f -printf "%p %A@\n" | sort'
	measure -n 1 --fs ext4 --set compile.scale=0.01 ctar_load --set ctar_load.size=1M --warmup 0.1 \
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
	measure --dir a --dir b --job fileops --set fileops.scale=0.002
	equal "$(cell no_load runs | xargs) $(samples '.phases | length' | sort -u)" "5 5 25"
	between 0.9999 1.0001 "$(jq -n --argjson ms "$(jq '.cells[0].unzip_ms' report.json)" \
		"$(samples 'select(.target == 0) | .phases.unzip.wall_ns' | sort -n | sed -n 3p) / 1e6 / \$ms")"
	equal "$(contest report out.jsonl | grep -cE '^ +[0-9]+ [a-z].* [0-9.]+ \(1\.00\)~? +[0-9.]+ \([0-9.]+\)~?$')" 25
	contains "$(contest report out.jsonl)" "13 create a file of 264K"
	contest report --format json --reference "$(jq -r '.cells[1].fs' report.json)" out.jsonl |
		jq -e '.cells | .[1].zip_ms_ratio == 1 and (.[0].zip_ms_ratio * .[1].zip_ms / .[0].zip_ms - 1 | fabs < 1e-6)'
	refused 'there is no row "xfs"' --job fileops --reference xfs
}

@test "picked steps alone are timed, copies really copy, and a sync reaches the device" {
	need_types xfs
	set -- -n 1 --fs xfs --job fileops --set fileops.steps=copy_small
	measure "$@" --set fileops.sync=yes
	equal "$(samples '.phases | keys[]')" copy_small
	between 16 18 "$(samples '.device_written_bytes / 1048576')"
	contains "$(cell no_load job_params)" "steps=20, scale=1, sync=yes"
	measure "$@"
	between 0 1 "$(samples '.device_written_bytes / 1048576')"
}

# bats test_tags=unhurried
@test "the three jobs work in a guest, under a load" {
	need_uml
	printf 'set number 50\nset transactions 20\nrun\n' >settings
	for job in "postmark config=settings .created_alone == 50" "scan size=1M .cold_device_pct >= 95" \
		"fileops scale=0.001 .zip_ms > 0 and .zip_ms < .time_s * 1000"; do
		read -r name setting claim <<<"$job"
		measure -n 1 --guest uml --fs jfs --warmup 0 --job "$name" --set "$name.$setting" fsync_load
		jq -e ".cells[1] | .load == \"fsync_load\" and $claim" report.json
	done
}
