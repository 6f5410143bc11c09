# What the batch scripts share: their first options, a directory for results, and the one report.

usage() {
	sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0" >&2
	exit 2
}

# Sets DIRECTORY, REPORT_OPTIONS and PLAN_OPTIONS, and CONTEST unless that is set.
# The caller shifts by OPTIND - 1.
read_options() {
	local option format=text
	DIRECTORY=results/$(basename "$0")-$(date +%F-%H%M%S)
	REPORT_OPTIONS=()
	PLAN_OPTIONS=()
	while getopts o:f:r: option; do
		case $option in
		o) DIRECTORY=$OPTARG ;;
		f) format=$OPTARG REPORT_OPTIONS+=(--format "$OPTARG") ;;
		r) REPORT_OPTIONS+=("$OPTARG") ;;
		*) usage ;;
		esac
	done
	# In a checkout, or beside the link that is installed.
	CONTEST=${CONTEST:-$(command -v "$(dirname "$0")/../build/contest" || echo "$(dirname "$0")/contest")}
	CONTEST=$(command -v "$CONTEST" || command -v contest) || usage
	CONTEST=$(realpath "$CONTEST")
	# A mistake in it must not show only in the morning.
	"$CONTEST" list | sed -n '/^Formats/,$p' | grep -qiF -- "  $format " || {
		echo "$0: there is no format \"$format\"; \"contest list\" names them" >&2
		exit 2
	}
}

# report_by PLAN: its report keys are to shape the report. What came through a pipe is gone by then.
report_by() {
	[[ $1 == - || (-e $1 && ! -f $1) ]] || PLAN_OPTIONS+=(--plan "$1")
}

# finish STATUS: reports on all that the directory holds, and exits with 1 if anything failed.
finish() {
	local status=0
	"$CONTEST" report "${PLAN_OPTIONS[@]}" "${REPORT_OPTIONS[@]}" -- "$DIRECTORY" || status=$?
	# A key may name a row that a failed run never took.
	if [ $status -eq 2 ] && [ ${#PLAN_OPTIONS[@]} -gt 0 ]; then
		echo "$0: reporting without the plans' keys" >&2
		"$CONTEST" report "${REPORT_OPTIONS[@]}" -- "$DIRECTORY"
	fi
	[ $status -eq 0 ] || set -- 1
	echo "The samples are in $DIRECTORY" >&2
	exit $(($1 != 0))
}
