#!/usr/bin/env bats
# --resume and --shard.
# bats file_tags=sanitized,unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

RUN=(-q -n 3 --no-retakes --warmup 0 --command 'echo >>../count' fsync_load)

order() {
	samples '"\(.number) \(.round) \(.load) \(.target)"'
}

# unchanged WORDS OPTION...: resuming out.jsonl is refused.
unchanged() {
	cp out.jsonl "$WORK/before"
	exits 2 "$1" contest run --resume --out out.jsonl "${@:2}"
	cmp out.jsonl "$WORK/before"
}

@test "--resume takes the missing samples alone, in the order and with the seed of the first run" {
	measure "${RUN[@]}" --seed 5
	order >expected
	head -n 3 out.jsonl >kept
	cp kept out.jsonl
	rm ../count
	contains "$(contest report out.jsonl)" "incomplete: 2 of 6 planned samples were taken."
	contains "$(contest run --resume --out out.jsonl --dry-run)" "Steps (4 samples"
	contest run "${RUN[@]}" --resume --out out.jsonl >table
	equal "$(wc -l <../count) $(header .run | wc -l)" "4 1"
	order | cmp - expected
	head -n 3 out.jsonl | cmp - kept
	contains "$(contest report --details out.jsonl)" "Note: resumed:"

	lacks "$(cat table)" incomplete
	cp out.jsonl whole
	contest run -q --resume --out out.jsonl | cmp - table
	cmp out.jsonl whole
}

@test "--resume alone goes on with the newest file, under its own options" {
	exits 2 "there is no file in results/" contest run --resume
	exits 0 "starts anew" contest run "${RUN[@]}" --resume
	lacks "$(contest report --format mail results)" --resume
	sed -i '4,$d' results/*.jsonl
	contest run -q --resume --format json >report.json
	equal "$(cell no_load runs) $(cell fsync_load runs) $(wc -l <../count)" "3 3 10"
	if [ "$(id -u)" -eq 0 ]; then
		chown 65534 results/*
		exits 2 "is another user's, so its command is not run" contest run --resume
	fi
}

@test "a changed plan or machine is refused, with what changed" {
	measure "${RUN[@]}"
	sed -i '4,$d' out.jsonl
	unchanged $'the plan has changed:\n  rounds: 3 -> 4' "${RUN[@]}" -n 4
	unchanged "fsync_load block: 4K -> 8K" "${RUN[@]}" --set fsync_load.block=8K
	unchanged "loads: no_load, fsync_load -> no_load, fsync_load, meta_load" "${RUN[@]}" meta_load
	unchanged "target 1 before: none -> true" "${RUN[@]}" --before true
	unchanged "kernel label: $(uname -r) -> other" "${RUN[@]}" --label other
	cp out.jsonl original
	changed() {
		jq -c "if .record == \"$1\" then $2 else . end" original >out.jsonl
		unchanged "$3" "${RUN[@]}"
	}
	changed header '.machine.host = "elsewhere"' $'machine has changed:\n  machine host: elsewhere ->'
	changed header '.kernels[0].release = "2.6.0"' "kernel release: 2.6.0 -> $(uname -r)"
	changed header '.kernels[0].vm.dirty_ratio = 99' "kernel vm dirty_ratio: 99 ->"
	changed sample '.facts.mount_options = "rw,sync"' "mount_options: rw,sync ->"
	{ cat original; sed 's/"run":"./"run":"x/' original; } >out.jsonl
	unchanged "holds more runs than this plan has" "${RUN[@]}"
	printf 'my notes' >out.jsonl
	unchanged "is not a results file" "${RUN[@]}"
}

@test "sizes that followed from the free space are taken from the file" {
	measure -n 2 --warmup 0 --command true io_load --set io_load.size=4M
	sed -i '3,$d' out.jsonl
	contest run -q -n 2 --warmup 0 --command true io_load --resume --out out.jsonl --format json >report.json
	equal "$(cell io_load runs) $(cell io_load load_params)" "2 size=4M, sync=range"
}

@test "--until goes on from the rounds that it had added" {
	options=(--until 0.0001% --no-retakes --command true --max-time 1h --after '[ $CONTEST_ROUND -lt $STOP ] || kill $(pgrep -x contest)')
	STOP=12 exits 143 "" measure "${options[@]}"
	STOP=15 exits 143 "" contest run -q --resume --out out.jsonl
	equal "$(samples .round | xargs)" "$(seq 15 | xargs)"
}

@test "a plan is resumed in the middle of its sections, and remakes only what it needs" {
	need_types ext4
	printf 'runs = 2\nfs = ext4,tmpfs\nsize = 64M\nremake = yes\n[a]\ncommand = true\n[b]\ncommand = : b\n[c]\ncommand = : c\n' >plan.ini
	measure --plan plan.ini
	sed -i '10,$d' out.jsonl
	sed 's/: c/: d/' plan.ini >other.ini
	unchanged "section c: " --plan other.ini
	contains "$(contest report --format mail out.jsonl | sed '/^Job: /q')" "Note: incomplete: "
	contains "$(contest report out.jsonl | tr -s '\n ' ' ')" "7 of 8 planned samples were taken; nothing is here of [c]."
	rm plan.ini
	contest run --resume --out out.jsonl --format json >report.json 2>progress
	equal "$(grep -c making progress) $(cell no_load runs | xargs)" "5 2 2 2 2 2 2"
}

@test "leave to wipe a device is not carried over, and another disk under its name is refused" {
	own_device 64M
	measure -n 2 --fs ext4 --device "$DEVICE" --wipe --command true
	sed -i '3,$d' out.jsonl
	lacks "$(contest report --format mail out.jsonl)" --wipe
	lacks "$(contest report --details --format mail out.jsonl)" --wipe
	mkfs.ext2 -q "$DEVICE"
	unchanged "give --wipe"
	cp "$IMAGE" "$WORK/other"
	mv "$IMAGE" "$WORK/renamed"
	unchanged "target 1 identity" --wipe
	mv "$WORK/renamed" "$IMAGE"
	cmp "$IMAGE" "$WORK/other"
	contest run -q --resume --out out.jsonl --wipe >/dev/null
	equal "$(samples .round | xargs)" "1 2"
}

@test "shards share out the cells, and each has its baselines" {
	mkdir a b
	options=(-q -n 1 --warmup 0 --command true --dir a --dir b fsync_load meta_load)
	cells() {
		for shard in $(seq "$1"); do
			contest run "${options[@]}" --shard "$shard/$1" --dry-run |
				sed -n 's,^  round 1/1.*/\(.\)\, \(.\).*,\1\2,p' | sort | xargs
		done
	}
	equal "$(cells 2)" $'af an bf bn\nam an bm bn'
	equal "$(cells 4)" $'af an\nbf bn\nam an\nbm bn'
	exits 0 "too small to leave shard 5/5 any samples" contest run "${options[@]}" --shard 5/5
	refused "write I/N" "${options[@]}" --shard 0/2
	refused "name each load" --command true --shard 1/2 all

	contest run "${options[@]}" --shard 1/2 --out 1.jsonl >/dev/null
	contest run "${options[@]}" --shard 2/2 --out 2.jsonl >/dev/null
	contest report --format json ./*.jsonl >report.json
	equal "$(jq -c '[.cells[].runs]' report.json)" '[1,1,1,1,1,1,1,1]'

	contains "$(contest report 2.jsonl)" "incomplete: 1 of 2 shards are here."
	contest report --format json 2.jsonl >report.json
	alone=$(cell meta_load ratio)
	# As if the machine had slowed down meanwhile; and as if it were another of that name and make.
	jq -c 'if .machine then . else .wall_ns *= 64 end' 2.jsonl >slow
	contest report --format json 1.jsonl slow >report.json
	equal "$(cell meta_load ratio) $(cell no_load runs | xargs)" "$alone 1 1 1 1"
	equal "$(cell no_load baseline_for | xargs)" "fsync_load fsync_load meta_load meta_load"
	jq -c 'if .machine then .machine.boot = "other" else . end' slow >far
	contest report --format json 1.jsonl far >report.json
	equal "$(cell meta_load ratio) $(cell no_load runs | xargs)" "$alone 1 1 1 1"
}

@test "a label as the reference sets each row against its own filesystem, wherever that lay" {
	rows() {
		local name=$1
		jq -c --arg name "$name" --argjson types "$2" 'if .plan then .run = $name | .kernels[0].label = $name |
			.plan.targets |= [range(2) as $i | .[$i] | .type = $types[$i] | .path = "/\($name)"]
			else .run = $name | .wall_ns = (.target + 1) * 1000000 end' out.jsonl >"$1"
	}
	mkdir a b
	measure -n 1 --dir a --dir b --command true
	rows base '["ext4", "xfs"]'
	rows patched '["jfs", "xfs"]'
	contest report --format json --reference base base patched >report.json
	equal "$(cell no_load relative | xargs)" "1 1 null 1"
}
