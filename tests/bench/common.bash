# What the lines of scripts/bench share: registration, alternation, statistics and printing.
#
# A line is a function line_NAME and a call of `register`. It runs under `set -e` in a subshell,
# in the empty directory $WORK on the filesystem under test. $TEMP is for files that should not lie
# there. A side is a function that takes one measurement, with `timed` or `record`:
#
#	register nap "half a second of sleep" perl:perl-base
#	nap_ours() { timed sleep 0.5; }
#	nap_perl() { timed perl -e 'select undef, undef, undef, 0.5'; }
#	line_nap() {
#		alternate nap_ours nap_perl
#		show_times nap_ours nap_perl
#		ratio wall_s nap_ours nap_perl '<=' 1
#	}
#
# Tables name a side by what follows the first underscore.
# shellcheck shell=bash disable=SC2034

ROUNDS=5
BUILD=${BUILD:-build}
[[ $BUILD = /* ]] && PROGRAMS=$BUILD || PROGRAMS=$ROOT/$BUILD
CONTEST=$PROGRAMS/contest

LINE_NAMES=()
declare -A LINE_SUMMARY LINE_PROGRAMS

# register NAME SUMMARY [PROGRAM:PACKAGE...]
register() {
	LINE_NAMES+=("$1")
	LINE_SUMMARY[$1]=$2
	LINE_PROGRAMS[$1]=${*:3}
}

die() {
	echo "bench: $*" >&2
	exit 1
}

# same WHAT VALUE VALUE...: ends the run unless the sides did the same work.
same() {
	local value
	for value in "${@:3}"; do
		[ "$value" = "$2" ] || die "the sides differ in $1: $value against $2"
	done
}

# alternate SIDE...: a round that is not kept, then $ROUNDS more. Each starts one side further on,
# and every other one goes backwards, so that no side always follows the same one.
alternate() {
	local sides=("$@") round turn
	for ((round = 0; round <= ROUNDS; round++)); do
		for ((turn = 0; turn < $#; turn++)); do
			SIDE=${sides[(round / 2 + (round % 2 ? $# - turn : turn)) % $#]}
			"$SIDE"
			[ "$round" -gt 0 ] || rm -f "$FIGURES/$SIDE".*
		done
	done
}

# record MEASURE VALUE: one more value of the side $SIDE, which `alternate` sets.
record() {
	echo "$2" >>"$FIGURES/$SIDE.$1"
}

# timed COMMAND...: records wall_s, cpu_s, user_s, peak_mb, read_bytes and written_bytes of a
# program and its children. The bytes are those of its read and write calls.
timed() {
	local measure value
	"$PROGRAMS/tests/bench/stopwatch" "$TEMP/stopwatch" "$@" || die "$SIDE failed: $*"
	while read -r measure value; do
		record "$measure" "$value"
	done <"$TEMP/stopwatch"
}

# values MEASURE SIDE: one to a line, by round.
values() {
	cat "$FIGURES/$2.$1"
}

# Reads numbers, and prints their median, the least and the most. Fails if there are none.
spread() {
	sort -g | awk '{ v[NR] = $1 }
		END { if (!NR) exit 1
			printf "%.12g %.12g %.12g\n", (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2, v[1], v[NR] }'
}

# median MEASURE SIDE
median() {
	values "$1" "$2" | spread | cut -d' ' -f1
}

# holds EXPRESSION: whether a comparison of numbers is true.
holds() {
	awk "BEGIN { exit !($1) }"
}

# best MEASURE SIDE...: the side with the lowest median.
best() {
	local side
	for side in "${@:2}"; do
		echo "$(median "$1" "$side") $side"
	done | sort -g | awk 'NR == 1 { print $2 }'
}

# figure LABEL [OPERATOR TARGET]: prints the spread of the numbers that it reads, and whether
# their median meets the target.
figure() {
	local middle least most verdict=
	read -r middle least most < <(spread) || die "there are no values for $1"
	if [ $# -gt 1 ]; then
		verdict="  target $2 $3: met"
		holds "$middle $2 $3" || {
			verdict="  target $2 $3: MISSED"
			touch "$TEMP/missed"
		}
	fi
	printf '  %-34s %8.3f (%.3f-%.3f)%s\n' "$1" "$middle" "$least" "$most" "$verdict"
}

# ratio MEASURE SIDE OTHER [OPERATOR TARGET]: round by round, which cancels slow drift.
ratio() {
	paste <(values "$1" "$2") <(values "$1" "$3") | awk '{ print $1 / $2 }' |
		figure "${1%_*}, ${2#*_} / ${3#*_}" "${@:4}"
}

# show_times SIDE...
show_times() {
	local side measure middle least most
	for side; do
		printf '  %-12s' "${side#*_}"
		for measure in wall cpu; do
			read -r middle least most < <(values "${measure}_s" "$side" | spread)
			printf '  %s %6.3f s (%.3f-%.3f)' "$measure" "$middle" "$least" "$most"
		done
		printf '  user %.3f s\n' "$(median user_s "$side")"
	done
}
