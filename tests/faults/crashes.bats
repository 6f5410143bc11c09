#!/usr/bin/env bats
# What is left when the janitor dies too, or work cannot die; and runs side by side.
# bats file_tags=unhurried
# shellcheck source=tests/faults/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

HANG='ln -s "$LINK" "$CONTEST_SCRATCH/out"; touch "$MARK"; until [ -e "$MARK.go" ]; do sleep 0.05; done'

UNTIL_STUCK='until ps -C contest-work -o wchan:40= | grep -qE "percpu_rwsem_wait|sb_start_write"; do sleep 0.02; done'

# hanging NAME OPTION...: a run whose job goes on until there is a file NAME.go.
hanging() {
	CONTEST_LOCK=$WORK/$1 LINK=$WORK/precious MARK=$PWD/$1 start -n 1 --out "$1.jsonl" --command "$HANG" "${@:2}"
	await test -e "$1"
}

@test "contest clean removes a crashed run's things from anywhere, and nothing of a live one" {
	mkdir far
	hanging live
	live=$PID
	hanging dead --dir far
	crash
	touch dead.go
	left=$(echo "$PWD"/far/.contest-*)
	cp -a "$left" "$left-saved"
	contains "$(cd / && contest clean --dry-run)" "would remove $left"
	[ -d "$left" ]
	said=$(cd / && contest clean)
	contains "$said" "removed $left"
	said=$(contest clean far)
	mv "$left-saved" saved
	equal "$(ls -A far)" ""
	contains "$said" "its run is alive"
	contains "$said" "left $PWD/.contest-backup"
	contains "$said" "nothing to remove"
	touch live.go
	PID=$live ends 0
}

@test "the next run removes them too, with work that outlived its supervisor" {
	need_cgroup_v2
	need_types ext4
	start --fs ext4 --size 64M --command "(setsid sleep 98761 &); touch $PWD/started; sleep 98762"
	await test -e started
	crash
	pgrep -f '^sleep 98761'
	exits 0 "which a run that crashed had left" measure -n 1 --command true
}

@test "after a reboot that emptied the ledger, a run in the same place still finds them" {
	mkdir far
	hanging dead --dir far
	crash
	touch dead.go
	find /var/tmp -maxdepth 1 -lname "$WORK/*" -delete
	LINK=. MARK=$PWD/dead exits 0 "which a run that crashed had left" contest run -q --resume --out dead.jsonl
	equal "$(ls -A far)" ""
}

@test "clean-up follows no link, enters no mount, and gets to any depth" {
	as_user contest run -q -n 2 --command "cd \$CONTEST_SCRATCH && ln -s $WORK/precious link &&
		mkdir -p $(printf 'a-long-name/%.0s' {1..300}) && cd -P $(printf 'a-long-name/%.0s' {1..300}) &&
		mkdir -p $(printf 'a-long-name/%.0s' {1..300}) && chmod 0 . \$CONTEST_SCRATCH" >/dev/null
	need_root
	hanging dead
	crash
	touch dead.go
	inside=$(echo .contest-0*/command/scratch)/mounted
	mkdir "$inside"
	mount --bind "$WORK/precious" "$inside"
	exits 1 "something is mounted in command/scratch" contest clean
	umount "$inside"
	# A link in the ledger that was pointed elsewhere.
	ln -sfn "$WORK/precious" "$(find /var/tmp -maxdepth 1 -lname "$WORK/*")"
	contest clean
}

@test "a crashed run's directory on a disk that is not mounted is named" {
	own_filesystem ext4 64M
	hanging dead --dir "$MNT"
	crash
	touch dead.go
	await umount "$MNT"
	exits 0 "had $MNT/.contest-" contest clean
	mount "$DEVICE" "$MNT"
	contains "$(contest clean "$MNT")" "removed $MNT/.contest-"
}

@test "after KILL, a device is erased only while it holds the run's own filesystem" {
	need_types ext4
	own_device 64M
	hanging own --fs ext4 --device "$DEVICE"
	kill -KILL "$PID"
	ends 137
	await sh -c "! blkid -p $DEVICE && flock -n $DEVICE true"
	hanging first --fs ext4 --device "$DEVICE"
	janitor=$(pgrep -P "$PID" contest-janitor)
	kill -STOP "$janitor"
	kill -KILL "$PID"
	ends 137
	await mkfs.ext2 -qF -L mine "$DEVICE"
	kill -CONT "$janitor"
	await sh -c "! ps -o stat= $janitor | grep -qv Z"
	equal "$(blkid -po value -s LABEL "$DEVICE")" mine
}

@test "a supervisor that is killed stops the run, whose next sample would be billed for its work" {
	exits 1 "the supervisor of the job was killed" measure -n 3 --command 'kill -KILL $PPID'
	equal "$(samples .status)" failed
}

@test "a job or load that is stopped voids the sample, and so does the cgroup freezer" {
	exits 1 "the job was suspended" measure -n 1 --command '
		(until grep -q "^State:.T" /proc/$$/status; do sleep 0.02; done; sleep 0.2; kill -CONT $$) &
		kill -STOP $$'
	exits 1 "the load was suspended" measure -n 1 --warmup 0 --timeout 60 "${MARK_LOADED[@]}" \
		--load-command 'kill -STOP 0' --command '
		while [ -e "$LOADED" ] && ! pgrep -r T -x contest-work; do sleep 0.02; done; sleep 0.2'
	need_cgroup_v2
	group=$(own_cgroups | while read -r own; do [ ! -e "$own/cgroup.controllers" ] || echo "$own"; done)/contest-test
	mkdir "$group"
	(
		echo $BASHPID >"$group/cgroup.procs"
		exec contest run -q -n 1 --command 'touch started; until [ -e thawed ]; do sleep 0.05; done'
	) >table 2>errors 3>&- &
	local pid=$! status=0
	await test -e started
	echo 1 >"$group/cgroup.freeze"
	await grep -qx 'frozen 1' "$group/cgroup.events"
	echo 0 >"$group/cgroup.freeze"
	touch thawed
	wait "$pid" || status=$?
	rmdir "$group"
	equal "$status" 1
	contains "$(cat errors)" "was suspended"
}

@test "TERM ends a run whose standard error nobody reads" {
	mkfifo pipe
	exec 7<>pipe
	dd if=/dev/zero of=pipe oflag=nonblock bs=4k 2>/dev/null || true
	contest run --command true >table 2>pipe 3>&- &
	local pid=$!
	await compgen -G 'results/*' >/dev/null
	kill "$pid"
	await sh -c "! ps -o stat= $pid | grep -qv Z"
	exited 143 "$pid"
	exec 7<&-
}

@test "a results file that is moved or replaced during the run loses no sample" {
	measure -n 3 --command true --after '[ ! -e out.jsonl ] || mv out.jsonl moved.jsonl'
	equal "$(cell no_load runs)" 3
	exits 0 "has been replaced" measure -n 3 --command true --after '[ $CONTEST_ROUND != 2 ] || sed -i s/a/a/ out.jsonl'
	equal "$(cell no_load runs) $(samples .round)" "3 1"
}

@test "scratch directories are private, whatever the umask, and never have the same name" {
	for mask in 000 077; do
		(umask $mask && measure -n 1 --command 'stat -c "%a %n" .contest-0* >>seen')
	done
	equal "$(cut -d' ' -f1 seen | xargs)" "700 700"
	equal "$(cut -d- -f3 seen | cut -c7-14 | sort -u | wc -l)" 2
}

@test "a load that is stuck on the user's frozen filesystem is named, and clean finishes after the thaw" {
	own_filesystem ext4 128M
	run contest run -q -n 1 --out out.jsonl --dir "$MNT" --warmup 0.2 io_load --set io_load.size=8M \
		--timeout 60 "${MARK_LOADED[@]}" --command "[ ! -e $LOADED ] || { fsfreeze -f $MNT && $UNTIL_STUCK; }" 3>&-
	first=$output first_status=$status
	run contest clean
	fsfreeze -u "$MNT"
	equal "$first_status $status" "1 1"
	[[ $first =~ "the load is killed, but stuck in the kernel".*\ [0-9]+\ \(contest-work ]] || fail "$first"
	[[ $output =~ [0-9]+\ \(contest-work.*"stuck in the kernel" ]] || fail "$output"
	equal "$(samples 'select(.load == 1) | .status')" failed
	contest clean
	equal "$(ls -AI .notes "$MNT")" lost+found
}

@test "contest thaws a filesystem of its own, even when it is killed" {
	need_types ext4
	exits 1 "the filesystem was frozen" measure -n 1 --fs ext4 --size 64M --warmup 0.1 io_load \
		--set io_load.size=8M --timeout 60 "${MARK_LOADED[@]}" \
		--command "fsfreeze -f . && { [ ! -e $LOADED ] || $UNTIL_STUCK; }"
	equal "$(cell io_load runs)" 0
	start --fs ext4 --size 64M --command "fsfreeze -f . && touch $PWD/frozen file"
	await test -e frozen
	kill -KILL "$PID"
	ends 137
	work_dies
}

@test "a busy unmount stops the run with its cause, and the mount goes with its last user" {
	need_types ext4
	start -n 2 --out out.jsonl --fs ext4 --size 64M \
		--command "echo \$\$ >$PWD/job; until [ -e $PWD/held ]; do sleep 0.05; done"
	await test -s job
	exec 7<"/proc/$(cat job)/cwd"
	touch held
	ends 1
	exec 7<&-
	contains "$(cat errors)" "Device or resource busy"
	equal "$(samples .status)" ok
}

@test "a second run on one results file or device is refused" {
	hanging first
	refused "results are never overwritten" --command true --out first.jsonl
	refused "another run of contest is writing first.jsonl" --resume --out first.jsonl
	touch first.go
	ends 0

	own_device 64M
	hanging third --fs ext4 --device "$DEVICE"
	refused "has locked it" --command true --fs ext4 --device "$DEVICE" --wipe
	touch third.go
	ends 0
}

suspension_is_recorded() {
	grep -q suspended out.jsonl || { kill -STOP "$PID" && kill -CONT "$PID" && false; }
}

@test "a run with a guest that is suspended takes that sample again" {
	need_uml
	start -n 2 --no-remake --out out.jsonl --guest uml --memory 64M --size 16M --command 'mkdir once || sleep 1'
	await grep -qs '"sample"' out.jsonl
	# The host cannot see the second job start, so the run is suspended again and again.
	await suspension_is_recorded
	ends 0
	equal "$(samples .status | uniq | xargs)" "ok failed ok"
}

@test "an unruly load is ended with its sample" {
	measure -n 1 --warmup 0.2 --command true --load-command \
		'trap "" TERM INT HUP; (setsid sh -c "sleep 98761 & exit" &); cat; yes' <<<"not for the load"
	equal "$(cell command_load runs)" 1
}
