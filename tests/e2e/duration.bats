#!/usr/bin/env bats
# The time and space that a dry run and the progress lines foretell. Times that matter are written
# into the cache, so nothing here depends on the machine's speed.
# bats file_tags=unhurried,sanitized
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

LOAD=(--warmup 0 --load-command 'sleep 0.01')

# says WORD OPTION...: the line of a dry run that starts so.
says() {
	contest run --dry-run "${@:2}" | sed -n "s/^ *$1: //p"
}

# remember SECONDS...: replaces the times in the cache. A run writes its samples, then its set-up.
remember() {
	local file=$XDG_CACHE_HOME/contest/durations.json
	equal "$(jq length "$file")" $#
	jq '[keys_unsorted, $ARGS.positional] | transpose | map({(.[0]): .[1]}) | add' "$file" --jsonargs "$@" >changed.json
	mv changed.json "$file"
}

@test "a dry run ends with time and space, from a guess, and writes nothing" {
	contest run --dry-run read_load io_load | tail -n 4 >end
	equal "$(cut -d : -f 1 end | xargs)" "Time For less time Space For less space"
	grep -Ex 'Time: about [0-9ms]+, going by a rough guess\.' end
	equal "$(ls -A "$XDG_CACHE_HOME")" ""
	contains "$(says Time --set compile.scale=1000 --cpus 1 no_load)" "about 8h"
}

@test "virtual time costs the job's CPU time alone, which the guests side by side share" {
	need_uml
	local run=(--guest uml --fs ext2 --size 1G --disk ide2002 --set compile.scale=10 -n 2 process_load)
	contains "$(says Time "${run[@]}" --parallel 1)" "about 8m"
	contains "$(says Time "${run[@]}" --parallel 1 --cpu-speed 0.25)" "about 8m"
	contains "$(says Time "${run[@]}" --parallel 1 --clock real)" "about 32m"
	[ "$(nproc)" -lt 2 ] || contains "$(says Time "${run[@]}" --parallel 2)" "about 4m"
}

@test "only the options that apply are named" {
	equal "$(says 'For less time' read_load io_load)" "-n, --once, --max-time, compile.scale, fewer loads."
	equal "$(says 'For less time' --once io_load --command true io_load)" "-n, --max-time."
	equal "$(says 'For less time' -n 1 --command true no_load)" ""
	equal "$(says 'For less space' read_load io_load)" "io_load.size, read_load.size."
	equal "$(says 'For less space' no_load)" ""
}

@test "remaking is named where it saves space" {
	need_loops
	equal "$(says 'For less space' --fs ext2,ext4 --size 100M --no-remake no_load)" "remaking filesystems, --size, fewer filesystems."
	contains "$(says Space --fs ext2,ext4 --size 100M --no-remake no_load)" "200M of"
	equal "$(says 'For less space' --fs ext2,ext4 --size 100M no_load)" "--size."
	contains "$(says Space --fs ext2,ext4 --size 100M no_load)" "100M of"
}

@test "a command's time is unknown until it has run, and again after clean --cache" {
	contains "$(says Time --command true no_load)" unknown
	contest run -n 2 --command true no_load --out out.jsonl 2>progress
	contains "$(head -n 1 progress)" "Time: unknown"
	lacks "$(grep preparing progress)" left
	contains "$(grep 'round 1/2' progress)" left
	remember 100 20
	equal "$(says Time -n 4 --command true no_load)" "about 7m00s, going by earlier runs on this machine."
	contains "$(says Time --command 'true 2' no_load)" unknown
	contains "$(contest clean --cache)" durations.json
	contains "$(says Time --command true no_load)" unknown
}

@test "a load that has not run goes by its baseline's time" {
	measure -n 1 --command true no_load
	remember 3600 1
	equal "$(says Time -n 1 --command true "${LOAD[@]}" command_load)" \
		"about 3h00m, going by a rough guess."
}

@test "--until, --max-time, --resume and sections count" {
	measure -n 3 --command true no_load
	remember 100 20
	contains "$(says Time -n 5 --until 5% --command true no_load)" "at least 8m40s,"
	contains "$(says Time -n 5 --until 5% --max-time 1h --command true no_load)" "; --max-time allows 1h00m."
	equal "$(says Time --max-time 3m --command true no_load)" \
		"about 3m00s, going by earlier runs on this machine; --max-time will cut it short."
	contains "$(says Time --resume --out out.jsonl)" none
	sed -i '$d' out.jsonl
	contains "$(says Time --resume --out out.jsonl)" "about 2m00s,"
	printf '%s\n' 'command = true' 'loads = no_load' '[a]' 'runs = 1' '[b]' 'runs = 2' >plan.ini
	contains "$(says Time --plan plan.ini)" "about 5m40s,"
	printf '%s\n' '[c]' 'runs = 4' 'command = false' >>plan.ini
	equal "$(says Time --plan plan.ini)" \
		"at least 5m41s, going by a rough guess; that of 4 of the 7 samples is unknown."
}

@test "the time left starts from each cell's own time, and follows what is measured" {
	measure -n 1 --command true "${LOAD[@]}" command_load
	remember 36000 288000 3600
	contest run -n 2 --command true "${LOAD[@]}" command_load --out again.jsonl 2>progress
	equal "$(head -n 1 progress)" "Time: about 181h00m, going by earlier runs on this machine."
	contains "$(grep preparing progress)" "about 181h00m left"
	lacks "$(grep -F '[2/4] round' progress | sed 's/.*; about//')" h
	lacks "$(grep -F '[4/4] round' progress)" left
}

@test "a void sample's time is not kept" {
	exits 1 "" measure -n 1 --command false no_load
	contains "$(says Time --command false no_load)" unknown
}

@test "the cache is bounded, and one that is damaged or cannot be written does not matter" {
	file=$XDG_CACHE_HOME/contest/durations.json
	measure -n 1 --command true no_load
	remember -5 1e300
	contains "$(says Time --command true no_load)" unknown
	for damage in '{"a' '[1]' "$(jq -n '[range(3000) | {(tostring): 1}] | add')"; do
		echo "$damage" >"$file"
		measure -n 1 --command true no_load
		contains "$(says Time --command true no_load)" "earlier runs"
	done
	equal "$(jq length "$file")" 2000
	rm "$file"
	mkfifo "$file"
	contains "$(says Time --command true no_load)" unknown
	rm -r "$XDG_CACHE_HOME/contest"
	touch "$XDG_CACHE_HOME/contest"
	exits 0 "" measure -n 1 --command true no_load
	equal "$ERR" ""
}
