#!/usr/bin/env bats
# fs.age.
# bats file_tags=unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

# bats test_tags=sanitized
@test "every filesystem gets the same operations, and every sample the same aged state" {
	need_types ext2 ext4
	measure -n 2 --no-retakes --size 64M --fs ext2,ext4 --set fs.age=1 --set fs.fullness=50% --job command \
		--set 'command.prepare=echo >>"$TMPDIR/prepared"; for i in $(seq 40); do seq 9000 >$i; done; touch -d @5 *' \
		--command 'cd ..; echo $(find work .contest-*/churn -type f -printf "%f %s\n" | sort | cksum) $(cat work/* | cksum) \
			$(stat -c %Y work/1) >>"$TMPDIR/seen"; rm work/1; echo >work/left'
	equal "$(wc -l <"$TMPDIR/prepared") $(wc -l <"$TMPDIR/seen") $(sort -u "$TMPDIR/seen" | wc -l)" "2 4 1"
	contains "$(<"$TMPDIR/seen")" "$(for _ in $(seq 40); do seq 9000; done | cksum) 5"
	between 48 62 "$(cell no_load used_pct ext2)" "$(cell no_load used_pct ext4)"
	equal "$(samples .facts.placement.files | sort -u)" 40
}

@test "in a guest, ageing breaks up the job's files and the free space, by FIEMAP and by FIBMAP" {
	need_uml
	need_programs mkfs.jfs
	measure -n 1 --no-retakes --guest uml --memory 128M --disk ssd --size 48M --fs ext3,jfs --vary fs.age=0,2 \
		--job scan --set scan.size=2M
	for type in ext3 jfs; do
		figures=$(jq -c --arg type $type '[.cells[] | select(.fs_type == $type)]' report.json)
		equal "$(jq -c 'map(.varied), .[0].words == .[1].words, .[0].following_pct > .[1].following_pct + 5,
			.[0].free_extent_kib > 2 * .[1].free_extent_kib' <<<"$figures" | xargs)" "[fs.age=0,fs.age=2] true true true"
	done
	contains "$(contest report --details out.jsonl | tr -s ' ')" "Layout Extents/file Following% Free/KiB"
}

@test "what cannot be aged is refused before anything is touched" {
	refused "contest ages only filesystems that it made" --set fs.age=1
	refused "the nearest is age" --set fs.aeg=1
	need_types ext4 tmpfs
	refused "give fs.age too" --fs ext4 --set fs.fullness=40
	refused "tmpfs has no blocks to age" --fs ext4,tmpfs --vary fs.age=0,1
	refused "75" --fs ext4 --set fs.age=1 --set fs.fullness=99
	refused "leaves too little to churn" --fs ext4 --size 64M --set fs.age=1 --job scan --set scan.size=30M
	refused "has no room for this run" --fs ext4 --size 64M --set fs.age=1 --command true --set io_load.size=30M io_load
}
