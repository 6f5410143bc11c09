# Bash completion for contest. Every name is asked of the program that is being completed, so the
# two cannot disagree. The helpers share the locals of _contest.
# shellcheck shell=bash

# _contest_listed HEADING: the names in that part of "contest list".
_contest_listed() {
	"$program" list | sed -n "/^$1/,/^\$/s/^  \\([^ ]\\+\\).*/\\1/p"
}

_contest_filesystems() {
	"$program" list | sed -n '/^Filesystems/{n; s/ (or [^)]*)//g; p;}'
}

# The choices that the program names when it refuses a value of this option.
_contest_accepted() {
	"$program" run --dry-run "$1" '?' 2>&1 </dev/null |
		sed -En 's/.*(shipped are|not one of|; there are) //; T; s/;.*//; s/,| and / /g; p'
}

# What --help says of this option, starting with the name of its argument; nothing for a flag.
_contest_described() {
	[[ $1 =~ ^-[-a-zA-Z]+$ ]] || return 0
	sed -En "/^  (-., )?$1(, --[-a-z]+)? [^ a-z]/ {
		s/^  (-., )?-[^ ]+ //; p; :more; n; /^    /!q; p; b more; }" <<<"$help"
}

# _contest_offer WORDS [SUFFIX]: after a suffix there is more to type, so no space follows.
_contest_offer() {
	local word
	for word in $1; do
		[[ $word != "$current"* ]] || COMPREPLY+=("$before$word${2-}")
	done
	[[ -z ${2-} ]] || compopt -o nospace 2>/dev/null
}

# Leaves all up to the last of these characters as it is, and completes what follows.
_contest_after() {
	local rest=${current##*["$1"]}
	before+=${current%"$rest"}
	current=$rest
}

# Readline does this best, once nothing else is offered.
_contest_paths() {
	compopt -o "${1:-default}" 2>/dev/null
}

_contest_value() {
	local described word
	described=$(_contest_described "$1")
	case $1 in
	--job) _contest_offer "$(_contest_listed Jobs)" ;;
	--cache) _contest_offer "$(_contest_accepted "$1")" ;;
	--until-on) _contest_offer "$(sed -E 's/^[A-Z]+|\(default\)|,| or / /g' <<<"$described")" ;;
	--plan)
		_contest_offer "$(_contest_accepted "$1")"
		# Readline falls back on files only if no shipped plan fits.
		while ((${#COMPREPLY[@]})) && IFS= read -r word; do
			COMPREPLY+=("$before$word")
		done < <(compgen -f -X '!*.ini' -- "$current")
		_contest_paths
		;;
	--format)
		# A command may have only some of them.
		for word in $(_contest_listed Formats); do
			[[ " ${described//[^a-z]/ } " != *" $word "* ]] || _contest_offer "$word"
		done
		;;
	--fs)
		[[ $current != *:* ]] || return 0
		_contest_after ,
		_contest_offer "$(_contest_filesystems)"
		;;
	--disk)
		[[ $current != *:* ]] || return 0
		_contest_after ,
		_contest_offer "$(_contest_listed Disks)"
		;;
	--show-loads | --once)
		_contest_after ,-
		_contest_offer "$(_contest_listed Loads | grep -vx 'all\|classic')"
		;;
	--columns | --sort)
		_contest_after ,+-
		_contest_offer "$(_contest_accepted --columns)"
		;;
	--mkfs) _contest_offer "$(_contest_filesystems)" = ;;
	--set | --load-dir)
		if [[ $current == *=* ]]; then
			_contest_paths
		elif [[ $1 == --set ]]; then
			_contest_offer "$("$program" list | sed -n 's/^    \([^ =]\+\)=.*/\1/p')" =
		else
			_contest_offer "$(_contest_listed Loads | grep -vx 'all\|classic')" =
		fi
		;;
	--guest)
		if [[ $current == *:* ]]; then
			_contest_paths
		else
			_contest_offer "$(grep -oE '\b[a-z]+(,|:)' <<<"$described" | tr -d , | sort -u)"
			[[ ${COMPREPLY[*]} != *: ]] || compopt -o nospace 2>/dev/null
		fi
		;;
	*)
		case $described in
		PATH*) _contest_paths dirnames ;;
		FILE* | DEV* | CMD*) _contest_paths ;;
		esac
		;;
	esac
}

_contest() {
	local program=${1/#\~\//$HOME/} line=${COMP_LINE:0:COMP_POINT} IFS=$' \t\n'
	local words current before='' command help option
	COMPREPLY=()
	command -v "$program" >/dev/null || return 0

	# COMP_WORDS is also split at "=" and ":". The mark keeps an empty last word.
	# shellcheck disable=SC2162 # a backslash is to join words here
	read -a words <<<"${line}_"
	current=${words[-1]%_}
	current=${current#[\"\']}
	local whole=$current previous=${words[-2]}

	command=${words[1]}
	local commands
	commands=$("$program" --help | sed -n '/^Usage:/,/^$/s/^  contest \([a-z]\+\).*/\1/p')
	# Without a command it is the command line of 0.61.
	[[ $'\n'$commands$'\n' == *$'\n'"$command"$'\n'* ]] || command=-r
	help=$("$program" "$command" --help)

	option=$previous
	if [[ -z $(_contest_described "$option") && $current == --*=* ]]; then
		option=${current%%=*}
		before=$option=
		current=${current#*=}
	fi
	if [[ -n $(_contest_described "$option") ]]; then
		_contest_value "$option"
	elif [[ $current == -* ]]; then
		_contest_offer "--help $(sed -En 's/^  (-., )?(-[-a-zA-Z]+).*/\1\2/p' <<<"$help" | tr -d ,)"
		((${#words[@]} > 2)) || _contest_offer --version
	elif ((${#words[@]} == 2)); then
		_contest_offer "$commands"
		((${#COMPREPLY[@]})) || _contest_offer "$(_contest_listed Loads)"
	else
		case ${help%%$'\n'*} in
		*LOAD*) _contest_offer "$(_contest_listed Loads)" ;;
		*DIRECTORY*) _contest_paths dirnames ;;
		*PATH* | *OLD* | *KERNEL*) _contest_paths ;;
		esac
	fi
	# Readline replaces only its own word, $2, which starts after the last "=" or ":".
	COMPREPLY=("${COMPREPLY[@]#"${whole%"$2"}"}")
}

complete -F _contest contest
