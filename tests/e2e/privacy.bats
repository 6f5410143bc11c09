#!/usr/bin/env bats
# What reports and results files tell of a machine and its users. "secret" marks what must not show.
# bats file_tags=sanitized,unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

FIXTURES=$BATS_TEST_DIRNAME/../fixtures
TELLING='secret|192\.0\.2\.|2001:db8|/dev/sd'

# planted NAME: a file of 0.2.0 from the machine secret-NAME, with a marker wherever one can be.
planted() {
	local name=$1
	jq -c --arg name "$name" '
		"/home/secretuser/my secret \($name)" as $home |
		["--dir", "secret-one", "--dir=\($home)/secret-two", "--device", "/dev/disk/by-id/secret-serial",
			"--workdir", "../secret-work", "--other-dir", "/secret-other", "--load-dir", "io_load=secret-load",
			"--guest", "qemu:secret-linux/bzImage", "--mkfs", "ext4=-J device=/dev/sdq",
			"--set", "kernel.source=secret.tar.xz", "--set=Kernel.Config=secret.config",
			"--set", "postmark.location=secret-a 1 secret-b 2", "--rows", "secret-\($name)",
			"--set", "command.reset=rm /typed/reset", "--label", "/typed/label", "--before", "/typed/hook"] as $options |
		.run = $name |
		if .record == "header" then
			.machine.host = "secret-\($name).example.org" |
			.command = ["contest", "run"] + $options |
			.given = ["contest", "run", "--plan", "secret.ini", "--out", "secret.jsonl"] + $options |
			.plan_file = "# secret\ndir = /secret" |
			.experiments["500"] = ($options | @sh) |
			.kernels[0] += {label: "/typed/label", image: "\($home)/secret-linux/bzImage",
				build: "#1 secretuser@secret-builder", why_emulated: "cannot open /secret/kvm",
				compiler: "/opt/secret/cc 12"} |
			.plan.job.params += {source: "/srv/secret.tar.xz", config: "secret.cfg", location: "secret-a 1 secret-b 2",
				args: "CROSS_COMPILE=/opt/secret/x- KCFLAGS=-I/srv/secret", reset: "rm /typed/reset"} |
			.plan.loads[0].params = {path: "secret-list", tree: "\($home)/tree"} |
			.plan.targets[1] += {kind: "directory", path: "\($home)/secret-one", size_bytes: null, before: "/typed/hook"} |
			.plan.targets[2] += {kind: "device", path: "/dev/disk/by-id/secret-serial", identity: "secret-wwid",
				mkfs_options: "-l logdev=/dev/sdq"} |
			.plan.notes = ["PostMark'"'"'s location (secret-a 1 secret-b 2) is not used.", "\($home)/tree has no room."] |
			.later = {field: "/secret/of/a/later/release"}
		else
			.threads = {"secret-editor": .wall_ns, "jbd2/loop1-8": .wall_ns} |
			.facts.mkfs = "mkfs.xfs /dev/disk/by-id/secret-serial" |
			.facts.mount_options = "rw,vers=4.2,rsize=65536,addr=192.0.2.7,clientaddr=2001:db8::7,username=secretlogin," +
				"domain=secretcorp,subvol=/@secret,context=\"secret:s0:c1,secret\",data=ordered" |
			.kernel_log = "EXT4-fs error (device loop1)\nusb 1-1: SerialNumber: secret" |
			if .number % 5 != 0 then . else .status = "failed" |
				.error = "cannot write \($home)/secret-one/.contest-1/job: secret-\($name) lost 192.0.2.9:2049, " +
					"[2001:db8::9] and secretuser at 5 MiB/s in ../secret-work." |
				.log = "cc: /srv/secret/a.c:1: by secretlogin@example.org"
			end
		end' "$FIXTURES/0.2.0-phases.jsonl" >"$1"
}

# A mail may break a line within a word.
tells() {
	tr -d " \n\\\\'" <"$1" | grep -oiE ".{0,30}($TELLING).{0,30}" || true
}

column() {
	contest report --format json "${@:2}" | jq -r "[.cells[].$1] | join(\";\")"
}

@test "no format tells of hosts, users, paths, addresses or processes, unless it is asked to" {
	planted a
	planted b
	for format in text classic mail markdown html csv json postmark; do
		contest report --explain --format $format a b >shown
		contest report --format $format a b >>shown
		equal "$format: $(tells shown)" "$format: "
		contest report --explain --format $format --identities a b >shown
		contains "$(<shown)" secret
	done
	contest report --format json --identities a >shown
	equal "$(jq -c --slurpfile a a '.runs[0] as $shown | $a[0] | del(.plan.job.views, .later) |
		[paths(strings, numbers) as $path | select(getpath($path) != ($shown | getpath($path))) | $path]' shown)" "[]"
	contains "$(jq -r '.cells[0] | .facts.mount_options + .top_threads' shown)" "addr=192.0.2.7"
	contains "$(jq -r '.cells[0].top_threads' shown)" secret-editor
}

@test "a later release's kernel log is cut down to the trouble too" {
	planted a
	jq -c 'if .version then .version = "0.6.0" else del(.threads) | .attempt = 1 end' a >later
	contains "$(contest report --details --identities later)" "SerialNumber: secret"
	contest report --details later >shown
	contains "$(<shown)" "EXT4-fs error"
	lacks "$(<shown)" SerialNumber
}

@test "what describes the experiment stays, with every figure, column and key" {
	planted a
	contest report --format json a >report.json
	equal "$(cell no_load label | uniq) $(cell no_load path | xargs)" "/typed/label DIR2 DEVICE1"
	equal "$(cell no_load top_threads | uniq | cut -d' ' -f1 | uniq)" jbd2/loop1-8
	equal "$(jq -r '.cells[0].facts.mount_options | gsub("(?<kind>[A-Z]+)[0-9]+"; .kind)' report.json)" \
		rw,vers=4.2,rsize=65536,addr=ADDRESS,clientaddr=ADDRESS,username=USER,domain=VALUE,subvol=PATH,context=VALUE,data=ordered
	contains "$(contest report --details a | tr -s ' \n' ' ')" "before each sample: /typed/hook"
	contains "$(contest report --format html a | grep 'cannot write' | sed -E 's/(ADDRESS|USER)[0-9]+/\1/g')" \
		"cannot write DIR2/.contest-*/job: HOST1 lost ADDRESS:2049, [ADDRESS] and USER at 5 MiB/s in DIR"
	contains "$(contest report --details "$FIXTURES/0.2.0-guest.jsonl")" /usr/bin/linux.uml
	all_but_texts='del(.runs[].plan_file) | walk(if type == "string" then "" else . end)'
	equal "$(jq -c "$all_but_texts" report.json)" "$(contest report --format json --identities a | jq -c "$all_but_texts")"
}

@test "machines and directories stay apart, and either of their names picks them" {
	planted a
	planted b
	equal "$(column host a b) $(column path a b)" "HOST1;HOST1;HOST2;HOST2 DIR2;DEVICE1;DIR3;DEVICE1"
	jq -c '.run = "far" | if .machine then .machine.host = "far" else . end' "$FIXTURES/format-1.jsonl" >far
	set -- --show-loads no_load "$FIXTURES/format-1.jsonl" far
	equal "$(column row --rows HOST2 "$@")" "HOST2 ext4:noatime;HOST2 xfs:noatime;HOST2 other-dir"
	equal "$(column row --rows far "$@")" "$(column row --rows HOST2 "$@")"
	equal "$(column row --rename 'far other-dir=x' --rename 'HOST1 other-dir=y' --rows x,y "$@")" "x;y"
	equal "$(column load --show-loads 'io_other*/var/tmp)' far)" "io_other;io_other"
}

@test "compare matches on what was recorded, and shows placeholders" {
	planted a
	sed 's/"run":"a"/"run":"b"/; s/secret-a.example/secret-b.example/; s/addr=192.0.2.7/addr=192.0.2.8/' a >b
	for format in csv json mail markdown html text; do
		exits 1 "" contest compare --format $format --new secret-b.example.org a b
		equal "$format: $(tells <(echo "$OUT"))" "$format: "
	done
	contains "$OUT" "machine host: HOST1 -> HOST2"
	exits 1 "" contest compare --identities a b
	contains "$OUT" "machine host: secret-a.example.org -> secret-b.example.org"
}

@test "a repeat command has placeholders, and never a real device" {
	planted a
	words() { contest report --format markdown "$@" a | sed -n '/^contest run/,/^```/p' | tr -d "\\" | tr -s ' \n' ' '; }
	contains "$(words)" "contest run --dir DIR2 --dir=DIR"
	contains "$(words)" " --device DEVICE --workdir DIR"
	contains "$(words)" "--set 'command.reset=rm /typed/reset' --label /typed/label --before /typed/hook"
	contains "$(words --identities)" "--dir secret-one "
	contains "$(words --identities)" " --device DEVICE --workdir ../secret-work"
	sed -i 's,"--device"\,"/dev,"--device=/dev,' a
	contains "$(words --identities)" " --device DEVICE --workdir"
}

@test "the files that logs and posted tables came from are not named" {
	mkdir secret-logs
	echo "2.5.59 90 5 100 0 0 no_load 0 0 100 0 0 0" >secret-logs/no_load.log
	contest report --format mail "$FIXTURES/format-1.jsonl" >secret.mail
	for format in text mail markdown html csv json; do
		contest report --format $format "$PWD/secret-logs" secret.mail >shown
		contest report --details --format $format "$PWD/secret-logs" secret.mail >>shown
		equal "$format: $(tells shown)" "$format: "
	done
	equal "$(column source --identities secret-logs)" secret-logs
}

@test "a run records no comment and no process's name, reports no path, and can be resumed" {
	mkdir secret-one secret-two
	cp "$(command -v sh)" "$WORK/private-sh"
	cat >secret.ini <<-'EOF'
		# private
		runs = 2 ; private
		[first] # private
		  ; private
		dir = "secret-one" # private
		dir = secret-two
		command = sleep 0.1 # typed
	EOF
	"$WORK/private-sh" -c 'while [ -e secret.ini ]; do :; done' 3>&- &
	exits 0 "" contest run -q --plan secret.ini --out out.jsonl --format json --reference '* DIR2'
	rm secret.ini
	wait $!
	lacks "$(<out.jsonl)" private
	equal "$(samples '.monitors.other_processes_ns > 0' | sort | tail -n 1)" true
	equal "$(header .plan_file)" $'\nruns = 2\n[first]\n\ndir = "secret-one"\ndir = secret-two\ncommand = sleep 0.1 # typed'
	equal "$(tells <(echo "$OUT"))" ""
	lacks "$OUT" "$WORK"
	equal "$(jq -r '.runs[0].command[2:6] | join(" ")' <<<"$OUT")" "--dir DIR1 --dir DIR2"
	sed -i '$d' out.jsonl
	contest run -q --resume --out out.jsonl --format json --identities >report.json
	equal "$(cell no_load runs | xargs) $(cell no_load path | xargs)" "2 2 $PWD/secret-one $PWD/secret-two"
}
