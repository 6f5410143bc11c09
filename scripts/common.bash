# What the batch scripts share: their first options, a directory for results, and the one report.

usage() {
	sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0" >&2
	exit 2
}

# Sets DIRECTORY, FORMAT and REPORT_OPTIONS, and CONTEST unless that is set.
# The caller shifts by OPTIND - 1.
read_options() {
	local option
	DIRECTORY=results/$(basename "$0")-$(date +%F-%H%M%S)
	FORMAT=text
	REPORT_OPTIONS=()
	while getopts o:f:r: option; do
		case $option in
		o) DIRECTORY=$OPTARG ;;
		f) FORMAT=$OPTARG ;;
		r) REPORT_OPTIONS+=("$OPTARG") ;;
		*) usage ;;
		esac
	done
	# In a checkout, or beside the link that is installed.
	CONTEST=${CONTEST:-$(command -v "$(dirname "$0")/../build/contest" || echo "$(dirname "$0")/contest")}
	CONTEST=$(command -v "$CONTEST" || command -v contest) || usage
	CONTEST=$(realpath "$CONTEST")
	# A mistake in it must not show only in the morning.
	"$CONTEST" list | sed -n '/^Formats/,$p' | grep -qiF -- "  $FORMAT " || {
		echo "$0: there is no format \"$FORMAT\"; \"contest list\" names them" >&2
		exit 2
	}
}

# finish STATUS: reports on all that the directory holds, and exits with 1 if anything failed.
finish() {
	"$CONTEST" report --format "$FORMAT" "${REPORT_OPTIONS[@]}" -- "$DIRECTORY" || set -- 1
	echo "The samples are in $DIRECTORY" >&2
	exit $(($1 != 0))
}
