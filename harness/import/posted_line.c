#include "harness/import/posted_line.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "harness/import/readers.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define LONGEST_ROW 2000
/* Finding where a label ends tries every word against all the others. */
#define MOST_WORDS 100
#define GAPS " \t|"
#define DIGITS "0123456789"

struct word {
	char *text; /* without the asterisks that people mark it with */
	size_t start;
	size_t end;
	bool set_apart; /* more than one space lies before it */
};

struct words {
	struct word *items;
	size_t count;
};

#define AUTO_WORDS __attribute__((cleanup(words_free)))

static void words_free(struct words *words)
{
	for (size_t i = 0; i < words->count; i++)
		free(words->items[i].text);
	free(words->items);
}

/* "[3]", "[ 3]" and "[runs]" are words of their own, even where they touch the label. */
static size_t bracket_length(const char *text)
{
	const size_t length = *text == '[' ? strspn(text + 1, DIGITS " runsRUNS") : 0;

	return length && text[1 + length] == ']' ? length + 2 : 0;
}

static struct words words_of(const char *line)
{
	struct words words = { 0 };
	size_t last_end = 0;

	if (strnlen(line, LONGEST_ROW) == LONGEST_ROW)
		return words;
	for (size_t at = 0; words.count < MOST_WORDS && line[at += strspn(line + at, GAPS "*")];) {
		size_t end = at + bracket_length(line + at);
		size_t after;

		for (const bool bracket = end > at; !bracket && line[end] &&
						    !strchr(GAPS, line[end]) &&
						    !bracket_length(line + end);)
			end++;
		for (after = end; line[end - 1] == '*';)
			end--;
		*ARRAY_PUSH(words.items, words.count) = (struct word){
			.text = must(strndup(line + at, end - at)),
			.start = at,
			.end = end,
			.set_apart = at - last_end != 1 || line[last_end] != ' ',
		};
		last_end = after;
		at = after;
	}
	return words;
}

static enum posted_field field_titled(const char *title)
{
	static const char *const titles[POSTED_FIELDS] = {
		[POSTED_OTHER] = "",
		[POSTED_TIME] = "time time(s) time[s] secs",
		[POSTED_CPU] = "cpu% cpu %cpu",
		[POSTED_LOADS] = "loads loadruns load",
		[POSTED_LCPU] = "lcpu% lcpu %lcpu loadcpu%",
		[POSTED_RATIO] = "ratio",
		[POSTED_INTERVAL] = "95%CI",
		[POSTED_SPREAD] = "sd%",
	};

	for (enum posted_field field = 0; field < POSTED_FIELDS; field++)
		if (text_names_any(title, titles[field]))
			return field;
	return POSTED_OTHER;
}

/* Units stand apart in "Time (s)", and "Load CPU%" is one title. Flags each field that it finds. */
static void read_titles(const struct words *words, size_t first, struct posted_titles *layout,
			bool *titled)
{
	for (size_t i = first; i < words->count && layout->count < MOST_TITLES; i++) {
		enum posted_field field = field_titled(words->items[i].text);

		if (text_names_any(words->items[i].text, "% (%) (s) [%] [s]"))
			continue;
		/* A note, such as "(lower is better)"; or a column of words. */
		if ((titled[POSTED_RATIO] && strchr("(<-#", *words->items[i].text)) ||
		    text_names_any(words->items[i].text, "Goal Remarks"))
			break;
		layout->names[layout->count] = text_intern(words->items[i].text);
		if (field == POSTED_LOADS && titled[POSTED_CPU] && i + 1 < words->count &&
		    field_titled(words->items[i + 1].text) == POSTED_CPU) {
			field = POSTED_LCPU;
			i++;
		}
		layout->fields[layout->count++] = titled[field] ? POSTED_OTHER : field;
		titled[field] = true;
	}
}

enum posted_header posted_parse_header(const char *line, struct posted_titles *layout)
{
	AUTO_WORDS struct words words = words_of(line);
	struct posted_titles found = { 0 };
	size_t runs_at = 0;
	bool runs;
	bool titled[POSTED_FIELDS] = { false };

	while (runs_at < words.count &&
	       !text_names_any(words.items[runs_at].text, "[runs] (runs) runs [run] #runs"))
		runs_at++;
	runs = runs_at < words.count && runs_at <= 3;
	read_titles(&words, runs ? runs_at + 1 : 1, &found, titled);
	/* Prose may use these words too, but not as titles side by side. */
	if (!titled[POSTED_TIME] || found.fields[0] == POSTED_OTHER)
		return runs && *words.items[runs_at].text == '[' ? HEADER_FOREIGN : HEADER_NONE;
	if (!titled[POSTED_RATIO] && !runs)
		return HEADER_NONE;
	found.corner = text_intern(words.items[0].text);
	*layout = found;
	if (!titled[POSTED_RATIO])
		return HEADER_WITHOUT_RATIO;
	return runs ? HEADER_WHOLE : HEADER_WITHOUT_RUNS;
}

/* Returns a word's number in one spelling, or NULL: "98%" and "98!" are 98, and "67,7" is 67.7. */
static char *number_in(const char *word)
{
	char *text = xstrdup(word);
	char *comma = strchr(text, ',');
	size_t length = strlen(text);
	struct error ignored;
	double number;

	while (length && strchr("!<-=(*)", text[length - 1]))
		text[--length] = '\0';
	if (length && strchr("%s", text[length - 1]))
		text[length - 1] = '\0';
	/* With three digits after it, it could as well set off thousands. */
	if (comma && strlen(comma + 1) < 3)
		*comma = '.';
	if (parse_number(text, 0, 1e15, &number, &ignored) == 0)
		return text;
	free(text);
	return NULL;
}

static bool is_number(const char *word)
{
	AUTO_FREE char *number = number_in(word);

	return number;
}

bool posted_is_unknown(const char *word)
{
	return text_names_any(word, "NA N/A n.a. <NA> NaN -NaN #N/A #NA #NV #N/D #N/B #DIV/0! "
				    "#VALUE! #NUM! #REF! #NULL! #WERT!");
}

static bool is_cell(const char *word)
{
	return is_number(word + (*word == '>' || *word == '<')) || !word[strspn(word, "xX?-")] ||
	       text_names_any(word, "inf +inf -inf infinity") || posted_is_unknown(word);
}

static bool fits(const char *word, enum posted_field field)
{
	/* A column that is passed over may hold an interval too, as a mail's TimeCI does. */
	if ((field == POSTED_INTERVAL || field == POSTED_OTHER || field == POSTED_LCPU) &&
	    !word[strspn(word, DIGITS ".-")])
		return true;
	return is_cell(word);
}

static bool read_runs(const char *word, uint32_t *runs)
{
	const size_t length = strlen(word);
	const bool enclosed = bracket_length(word) || (*word == '(' && word[length - 1] == ')');
	AUTO_FREE char *digits = must(enclosed ? strndup(word + 1, length - 2) : strdup(word));
	uint64_t count;

	if (parse_count(digits, 0, UINT32_MAX, &count, IGNORED_ERROR))
		return false;
	*runs = (uint32_t)count;
	return true;
}

static size_t numbers_from(const struct words *words, size_t first)
{
	size_t numbers = 0;

	for (size_t i = first; i < words->count; i++)
		numbers += isdigit((unsigned char)*words->items[i].text) != 0;
	return numbers;
}

/* Such as "2 void" or "7% slower". A further figure, or a whole further row, is none. */
static bool is_remark(const struct words *words, size_t first)
{
	const char *word = words->items[first].text;

	if (2 * numbers_from(words, first) > words->count - first + 1)
		return false;
	if (!is_number(word))
		return true;
	return first + 1 < words->count && (strchr(word, '%') || !word[strspn(word, DIGITS)]) &&
	       isalpha((unsigned char)*words->items[first + 1].text);
}

static bool cells_fit(const struct words *words, size_t first, const struct posted_titles *layout)
{
	const size_t end = first + layout->count;

	if (end > words->count)
		return false;
	for (size_t i = 0; i < layout->count; i++)
		if (!fits(words->items[first + i].text, layout->fields[i]))
			return false;
	return end == words->count || is_remark(words, end);
}

/* A label may hold a number, as "test 2" does, only if the spacing shows where it ends. */
static bool label_is_clear(const struct words *words, size_t runs_at)
{
	for (size_t i = 0; i < runs_at; i++)
		if (bracket_length(words->items[i].text))
			return false;
	for (size_t i = 1; i < runs_at; i++)
		if (is_number(words->items[i].text) &&
		    (words->items[i].set_apart ||
		     (!words->items[runs_at].set_apart && *words->items[runs_at].text != '[')))
			return false;
	return true;
}

bool posted_parse_row(const char *line, const struct posted_titles *layout, struct posted_row *row,
		      double *figures)
{
	AUTO_WORDS struct words words = words_of(line);
	const size_t counts = !layout->without_runs;
	uint32_t runs = 0;
	size_t at = 1;

	while (at < words.count &&
	       !((!counts || read_runs(words.items[at].text, &runs)) &&
		 cells_fit(&words, at + counts, layout) && label_is_clear(&words, at)))
		at++;
	if (at >= words.count)
		return false;
	*row = posted_blank_row();
	row->label = intern_printf("%.*s", (int)(words.items[at - 1].end - words.items[0].start),
				   line + words.items[0].start);
	row->runs = runs;
	row->runs_unknown = layout->without_runs;
	row->of_filesystem = text_names_any(text_before(layout->corner, ","), "Filesystem fs");
	row->bracketed = *words.items[at].text == '[';
	for (size_t i = 0; i < layout->count; i++) {
		const char *word = words.items[at + counts + i].text;
		AUTO_FREE char *number = number_in(word);

		row->cells[layout->fields[i]] = text_intern(number ? number : word);
		row->figures[layout->fields[i]] = figures[i] =
			number ? strtod(number, NULL) : (double)NAN;
	}
	return true;
}

enum posted_likeness posted_likeness(const char *line)
{
	AUTO_WORDS struct words words = words_of(line);
	const size_t numbers = numbers_from(&words, 1);
	const bool figures = numbers && 2 * (numbers + 1) >= words.count;
	const bool versioned = words.count && strpbrk(words.items[0].text, DIGITS);
	uint32_t runs;

	for (size_t i = 0; i < words.count && i <= 3; i++)
		if (bracket_length(words.items[i].text) &&
		    (figures ||
		     (i == 1 && (versioned || words.count <= 4 || is_cell(words.items[2].text)))))
			return LIKE_BRACKETED_ROW;
	if (words.count > 1 && read_runs(words.items[1].text, &runs) &&
	    (versioned || words.items[1].set_apart))
		return LIKE_ROW;
	return numbers && 2 * numbers >= words.count ? LIKE_FIGURES : LIKE_NO_ROW;
}
