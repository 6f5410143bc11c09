# Every test runs in a directory of its own, and must leave nothing of contest's behind.
# Tags: "unhurried" tests time nothing, and may share the machine with other work; with another
# contest only under tests/apart. The rest are timed, and bear only work of idle priority. Those tagged
# "alone" bear none, since they count other processes or use the whole disk's counters.
# tests/run gives "sanitized" tests the build with ASan and UBSan.
bats_require_minimum_version 1.5.0
# shellcheck source=tests/e2e/cgroups.bash
source "${BASH_SOURCE[0]%/*}/cgroups.bash"
# shellcheck source=tests/e2e/needs.bash
source "${BASH_SOURCE[0]%/*}/needs.bash"

# An alias, since a function in the background would not have contest's process id.
# shellcheck disable=SC2139
alias contest="$(printf %q "${BASH_SOURCE[0]%/*}/watched")"
shopt -s expand_aliases

# bats takes a backtrace before every command, which costs far more than most commands do.
untraced() {
	local -
	set +T
	"$@"
}

setup() {
	untraced enter_work
}

teardown() {
	untraced leave_work
}

enter_work() {
	WORK=$(mktemp -d /var/tmp/contest-test-XXXXXX)
	chmod 755 "$WORK"
	# A copy, to show that it works anywhere, and so that an ordinary user can reach it.
	cp "${CONTEST:-$BATS_TEST_DIRNAME/../../build/contest}" "$WORK/contest"
	PATH=$WORK:$PATH:/usr/sbin:/sbin
	mkdir -m 777 "$WORK/run" "$WORK/tmp" "$WORK/cache" "$WORK/failures"
	export LOADED=$WORK/tmp/loaded TMPDIR=$WORK/tmp XDG_CACHE_HOME=$WORK/cache CONTEST_LOCK=$WORK
	# git commits and sends mail only for someone with a name and an address.
	export GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.org
	export FAILURES=$WORK/failures/assertions
	# A sanitizer's finding counts even where the test ignores the status, or expects status 1.
	export ASAN_OPTIONS=exitcode=99:log_path=$WORK/failures/sanitizer
	export UBSAN_OPTIONS=$ASAN_OPTIONS
	[ -e "$BATS_RUN_TMPDIR/cgroups" ] || own_cgroups >"$BATS_RUN_TMPDIR/cgroups"
	mapfile -t OWN_CGROUPS <"$BATS_RUN_TMPDIR/cgroups"
	cd "$WORK/run" || return
	OWN_LOOPS=()
	BEFORE=$(traces)
}

leave_work() {
	local loop failures
	cd /
	! mountpoint -q "$WORK/mnt" || umount -l "$WORK/mnt"
	for loop in "${OWN_LOOPS[@]}"; do
		losetup -d "$loop"
	done
	await_no_traces || true
	failures=$(find "$WORK/failures" -type f -exec cat {} +)
	rm -rf --one-file-system "$WORK"
	find /var/tmp -maxdepth 1 -lname "$WORK/*" -delete
	[ -z "$failures" ] || { echo "$failures" >&2 && return 1; }
}

# The teardown prints it and fails, so it counts where bash ignores a status: in $(...), in a
# pipeline, or in a function that is used as a condition.
fail() {
	echo "$*" >>"${FAILURES:-/dev/stderr}"
	return 1
}

traces() {
	local group
	{
		grep -ls "$WORK" /sys/block/loop*/loop/backing_file
		for group in "${OWN_CGROUPS[@]}"; do
			compgen -G "$group/contest-*"
		done
		find "$WORK" -name '.contest-*' -prune
		find /var/tmp -maxdepth 1 -lname "$WORK/*"
		grep -sho "$WORK/[^ ]*\.contest-[^ ]*" /proc/[0-9]*/mountinfo
		pgrep -l -r R,S,D,T,t '^contest'
		pgrep -af "^sleep 9876|CONTEST_BOOT_FILES[=]"
	} 2>/dev/null | sort || true
}

new_traces() {
	comm -13 <(echo "$BEFORE") <(traces)
}

# await COMMAND...: until it succeeds, for at most a minute.
await() {
	local deadline=$((SECONDS + 60))
	until FAILURES=/dev/null untraced "$@"; do
		[ "$SECONDS" -lt "$deadline" ] || fail "waited in vain for: $*" || return
		sleep 0.05
	done
}

has_no_traces() {
	[ -z "$(new_traces)" ]
}

# The kernel frees a loop device a moment after its last user has gone.
await_no_traces() {
	await has_no_traces || fail "left behind: $(new_traces)"
}

# exited STATUS PID: waits for a process in the background, which must end with that status.
exited() {
	local status=0
	wait "$2" || status=$?
	[ "$status" -eq "$1" ] || fail "status $status, expected $1"
}

build_spin() {
	cc -O1 -o "$WORK/spin" "$BATS_TEST_DIRNAME/../e2e/spin.c"
}

as_user() {
	if [ "$(id -u)" -eq 0 ]; then
		setpriv --reuid=65534 --regid=65534 --clear-groups env PATH="$WORK:/usr/bin:/bin" "$@"
	else
		"$@"
	fi
}

# own_device SIZE [LOSETUP_OPTION...]: sets DEVICE to a loop device on the new file IMAGE.
own_device() {
	need_loops
	IMAGE=$(mktemp "$WORK/disk-XXXXXX")
	truncate -s "$1" "$IMAGE"
	DEVICE=$(losetup -f --show "${@:2}" "$IMAGE")
	OWN_LOOPS+=("$DEVICE")
}

# The causes for which a sample is taken again when the host is too busy for a model or a guest.
LATE='behind its model|guest stalled|clock counted'

# In virtual time nothing can be late. In real time it goes into the log, and tests/run counts it.
check_lateness() {
	local causes
	causes=$(attempts ".error // empty | select(test(\"$LATE\"))")
	[ -n "$causes" ] || return 0
	[ "$(header .plan.clock)" != virtual ] || fail "late in virtual time: $causes" || return
	echo "# late: $BATS_TEST_DESCRIPTION" >&3
}

# measure OPTION...: a run that must succeed, with its report in report.json.
measure() {
	rm -f out.jsonl
	contest run --quiet --out out.jsonl --format json --identities "$@" >report.json || return
	! grep -qE "$LATE" out.jsonl || check_lateness
}

# From release 1.7, jq prints 1.0 as it was read, unless it has been through arithmetic.
PLAIN_NUMBERS='walk(if type == "number" then . + 0 else . end)'

# cell LOAD KEY [FS]: one value of the report. A load or key that the report lacks fails the test.
cell() {
	jq -nr --arg load "$1" --arg key "$2" --arg fs "${3-}" '
		[input.cells[] | select(.load == $load and ($fs == "" or .fs == $fs))] |
		if any(has($key)) then .[][$key] else error end |'"$PLAIN_NUMBERS" report.json 2>/dev/null ||
		fail "report.json has no $2 for $1 ${3-}"
}

# attempts FILTER: the filter's value for each attempt at a sample.
attempts() {
	jq -r "select(.record == \"sample\") | $1" out.jsonl
}

# samples FILTER: likewise, but for those taken again for being late in real time. On a busy machine,
# that can happen to any attempt.
samples() {
	jq -nr --arg late "$LATE" '(input.plan.clock != "virtual") as $real | inputs |
		select(.record == "sample" and ($real and .retaken and (.error // "" | test($late)) | not)) |'"$1" out.jsonl
}

header() {
	jq -r "select(.record == \"header\") | $1" out.jsonl
}

equal() {
	[ "$1" = "$2" ] || fail "got \"$1\", expected \"$2\""
}

contains() {
	[[ $1 == *"$2"* ]] || fail "\"$2\" is not in: $1"
}

# lacks TEXT WORDS: an empty text fails, since whatever should have printed it has not.
lacks() {
	[ -n "$1" ] || fail "there is no text in which to look for \"$2\"" || return
	[[ $1 != *"$2"* ]] || fail "\"$2\" is in: $1"
}

# all_numbers CONDITION VALUE...: of each as x, in awk, which starts ten times as fast as jq.
all_numbers() {
	LC_ALL=C awk 'BEGIN {
		for (i = 1; i < ARGC; i++) {
			x = ARGV[i] + 0
			if (ARGV[i] !~ /^ *-?[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)? *$/ || !('"$1"'))
				exit 1
		}
		exit ARGC < 2
	}' "${@:2}"
}

# positive VALUE...: for figures of which only the sign is known.
positive() {
	all_numbers 'x > 0' "$@" || fail "not positive: $*"
}

# near EXPECTED VALUE: equal but for rounding. Both may be arithmetic.
near() {
	jq -en "($2) / ($1) - 1 | fabs < 1e-4" >/dev/null || fail "got $2, expected $1"
}

# between LOW HIGH VALUE...
between() {
	{ all_numbers 1 "$1" "$2" && all_numbers "x >= $1 && x <= $2" "${@:3}"; } ||
		fail "${*:3} is not between $1 and $2"
}

# exits STATUS WORDS COMMAND...: the words must be on standard error. Standard output is in OUT.
exits() {
	local status=0
	OUT=$("${@:3}" 2>"$WORK/stderr") || status=$?
	ERR=$(<"$WORK/stderr")
	[ "$status" -eq "$1" ] || fail "status $status, expected $1: $ERR $OUT"
	contains "$ERR" "$2"
}

# refused WORDS OPTION...: "contest run" must say so, and touch nothing.
refused() {
	local before
	before=$(ls -AR)
	exits 2 "$1" contest run "${@:2}"
	equal "$OUT" ""
	equal "$(ls -AR)" "$before"
}

# The options with which a job can tell whether it runs under a load: [ -e "$LOADED" ].
# shellcheck disable=SC2016,SC2034
MARK_LOADED=(--before 'rm -f "$LOADED"; [ "$CONTEST_LOAD" = no_load ] || echo "$CONTEST_QUEUE" >"$LOADED"')

# A small guest in virtual time. It boots sooner than one in real time, and a busy host cannot move its figures.
# shellcheck disable=SC2034
VIRTUAL_GUEST=(--guest uml --memory 64M --disk ssd --cpu-speed 1 --parallel 1)

# The options that make the four default loads small.
# shellcheck disable=SC2034
SMALL_LOADS=(--set io_load.size=32M --set read_load.size=32M --set ctar_load.size=8M
	--set xtar_load.size=8M)
