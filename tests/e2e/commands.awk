# Prints each command of contest's in the Markdown pages that it is given: PAGE:LINE, a tab, and its words.
# It takes them from indented blocks and from code spans, up to a pipe, a redirection or a comment.
# A synopsis, which has [optional] parts, is no command. Nor is a span that only names a subcommand or option.
BEGIN {
	word = "([^ '\"|;&<>#()`]|'[^']*'|\"[^\"]*\")+"
	command = "contest (run|report|compare|ab|history|list|doctor|clean|-[-a-z]+)( +" word ")*"
}

function is_in_quotes(text) {
	sub(/ #.*/, "", text)
	return text ~ command && gsub(/'/, "", text) % 2
}

function print_commands(text, is_span, found) {
	while (match(text, command)) {
		found = substr(text, RSTART, RLENGTH)
		text = substr(text, RSTART + RLENGTH)
		if (found !~ / \[[-A-Z]/ && !(is_span && found ~ /^contest [^ ]+( --[^ ]+)?$/))
			print FILENAME ":" FNR "\t" found
	}
}

/^(    |\t)/ && (in_block || previous == "") {
	in_block = 1
	while ((sub(/\\$/, "") || is_in_quotes($0)) && (getline more) > 0)
		$0 = $0 more
	print_commands($0, 0)
	next
}

# A span may go on in the next line.
{
	in_block = 0
	previous = $0
	count = split(open $0, parts, "`")
	for (i = 2; i < count; i += 2)
		print_commands(parts[i], 1)
	open = count % 2 || $0 == "" ? "" : "`" parts[count] " "
}
