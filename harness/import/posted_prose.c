/* The lines around a posted table: their quoting, and what they say about the table's load. */
#include "harness/import/readers.h"

#include <ctype.h>
#include <string.h>

#include "lib/util/strv.h"
#include "lib/util/text.h"
#include "loads/loads.h"

#define LONGEST_QUOTED_NAME 24
#define LONGEST_LOAD_NAME 96
#define MOST_HEADING_WORDS 4
#define FEWEST_COLUMNS 4

static size_t quoted_name_length(const char *line)
{
	size_t length = 0;

	while (isalpha((unsigned char)line[length]) ||
	       (length && line[length] == ' ' && isupper((unsigned char)line[length + 1])))
		length++;
	return length <= LONGEST_QUOTED_NAME && line[length] == '>' ? length : 0;
}

const char *prose_unquoted(const char *line)
{
	for (;;) {
		line += strspn(line, " \t>|");
		if (quoted_name_length(line))
			line += quoted_name_length(line);
		else if (text_starts(line, "&gt;"))
			line += strlen("&gt;");
		else if (*line && strchr("-:%#", *line) && isblank((unsigned char)line[1]))
			line++;
		else
			return line;
	}
}

/* "IO Load" and "ioload" are io_load. */
static const struct load *known_load(const char *name)
{
	for (size_t i = 0; i < all_loads_count; i++) {
		const char *own = all_loads[i]->work.name;
		const char *typed = name;

		while (*(own += strspn(own, "_")) && *own == *(typed += strspn(typed, "_-"))) {
			own++;
			typed++;
		}
		if (!*own && !*typed)
			return all_loads[i];
	}
	return NULL;
}

const char *prose_load_named(const char *text, size_t length)
{
	AUTO_FREE char *name = text_trim(must(strndup(text, length)));
	const bool spaced = strchr(name, ' ');
	const struct load *load;

	if (length > LONGEST_LOAD_NAME)
		return NULL;
	for (char *c = name; *c; c++)
		*c = (char)(*c == ' ' ? '_' : tolower((unsigned char)*c));
	load = known_load(name);
	if (load)
		return text_intern(load->work.name);
	if (text_ends(name, "_baseline") && !spaced)
		return text_intern(name);
	if (spaced || !strchr(name, '_') ||
	    name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-+")])
		return NULL;
	return strstr(name, "load") || text_starts(name, "io_") ? text_intern(name) : NULL;
}

/* "io_load:", "*IO Load*", "io_load (size=1G):", "io_load - a remark". */
static const char *title_in(const char *line)
{
	const char *start = line + strspn(line, "*#=-[< ");
	const char *dash = strstr(start, " - ");
	size_t length = strcspn(start, ":(*=]>\t");

	if (dash && dash < start + length)
		length = (size_t)(dash - start);
	/* A row such as "io_max=10M". */
	if (start[length] == '=' && isalnum((unsigned char)start[length + 1]))
		return NULL;
	if (start[length] == '(' && !strchr(":)", line[strlen(line) - 1]))
		return NULL;
	while (length && strchr(" -", start[length - 1]))
		length--;
	return prose_load_named(start, length);
}

static void find_mentions(const char *line, struct prose *prose)
{
	AUTO_STRV struct strv words = { 0 };

	strv_split(&words, line, " \t,.:;()*\"'");
	for (size_t i = 0; i < words.count; i++) {
		const char *load = prose_load_named(words.items[i], strlen(words.items[i]));

		if (load && prose->load)
			prose->several_loads |= !text_is(load, prose->load);
		else if (load)
			prose->load = load;
	}
}

/* Three or more fields with wide gaps between them, none of which ends a sentence. */
static bool has_wide_gaps(const char *line)
{
	size_t gaps = 0;

	for (const char *c = line; *c && c[1]; c++) {
		const size_t gap = strspn(c + 1, " \t");

		gaps += !strchr(" \t.?!", *c) && (gap > 1 || c[1] == '\t') && c[1 + gap];
		c += gap;
	}
	return gaps >= 2;
}

static enum prose_kind kind_of(const char *line)
{
	AUTO_STRV struct strv words = { 0 };
	const char last = line[strlen(line) - 1];
	size_t capitals = 0;

	strv_split(&words, line, " \t");
	for (size_t i = 0; i < words.count; i++)
		capitals += isupper((unsigned char)*words.items[i]) != 0;
	if (has_wide_gaps(line) ||
	    (capitals >= FEWEST_COLUMNS && capitals + 1 >= words.count && last != ':'))
		return PROSE_COLUMN_TITLES;
	if (last == ':' || (words.count <= MOST_HEADING_WORDS && !strchr(".?!)", last)))
		return PROSE_HEADING;
	return PROSE_SENTENCE;
}

struct prose prose_of(const char *line)
{
	AUTO_FREE char *text = text_trim(xstrdup(line));
	struct prose prose = { .kind = PROSE_RULE };

	if (!text[strspn(text, "-=_+|:. \t")])
		return prose;
	prose.load = title_in(text);
	prose.kind = prose.load ? PROSE_TITLE : kind_of(text);
	if (!prose.load)
		find_mentions(text, &prose);
	return prose;
}
