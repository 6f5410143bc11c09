/*
 * A report as people read it: findings, tables, charts, caveats and set-up, in finished words and
 * plain numbers. The formats only draw it. Single texts are interned, and NULL where there is none.
 * So are the texts that the parts of a report pass to each other, unless they return `char *`.
 */
#pragma once

#include "lib/util/strv.h"

struct text_column {
	bool left; /* its alignment */
	bool follows; /* it stays with the column before it, as an interval does */
	bool spare; /* it is left out where the table would be too wide */
	bool bracketed; /* in plain text, as in the tables of contest 0.61 */
};

/* A figure for each row below the titles, which a terminal draws beside it. */
struct bars {
	const char *title; /* NULL if there are none */
	double *values;
	double longest;
	double base; /* what lies beyond it gets another colour */
};

struct text_table {
	struct text_column *columns;
	size_t column_count;
	struct strv *rows; /* the first has the titles, and each starts with its name */
	size_t row_count;
	size_t filled; /* rows that have a text in the last column */
	struct strv remarks; /* none, or one for each row below the titles */
	struct bars bars;
	bool lettered; /* its last column shows which rows differ */
	bool main; /* the other tables of a section are indented beneath it */
};

#define AUTO_TEXT_TABLE __attribute__((cleanup(text_table_free)))

/* One letter for each column: l or r, for its alignment. */
struct text_table text_table_new(const char *alignments);
/* Adds a column, and its title to the first row. */
void text_table_add_column(struct text_table *table, const char *title, struct text_column column);
/* Adds a text to the last column, in the first row that lacks one. */
void text_table_put(struct text_table *table, const char *text);
/* The row is valid until the next is added. */
struct strv *text_table_add_row(struct text_table *table);
/* Adds a row from strings, as many as there are columns. */
void text_table_add(struct text_table *table, ...);
bool text_table_has_remarks(const struct text_table *table);
void text_table_free(struct text_table *table);

#define MOST_DOTS 40
#define NO_SERIES SIZE_MAX

/* One sample. */
struct dot {
	double value;
	bool outlier;
};

/* One figure with its interval and its samples. NaN where unknown. */
struct reading {
	size_t series; /* chooses its marker and colour, the same in every chart */
	double value;
	double low;
	double high;
	struct dot *dots; /* in rising order */
	size_t dot_count;
	/* In a heat map. */
	bool baseline; /* it is not shaded by its value */
	bool starved; /* its load gets a warning */
	double share; /* the load's rate over its highest in the column; 0 if unknown */
	const char *figure;
	const char *details[2];
};

struct chart_row {
	const char *group; /* the heading of this row and of those that follow */
	const char *group_detail;
	const char *name;
	size_t series; /* whose marker goes in front of the name, or NO_SERIES */
	const char *figure;
	const char *detail;
	struct reading *readings;
	size_t reading_count;
};

/* Beside each kind of chart is what a row's readings are. */
enum chart_kind {
	CHART_POINTS, /* one */
	CHART_BARS, /* one */
	CHART_SPREADS, /* one for each series */
	CHART_STACKS, /* one for each key; the last key stands for all other causes */
	CHART_HEAT, /* one for each key */
	CHART_SCATTER, /* y and x, as the two keys name them */
	CHART_HISTORY, /* a run's figure and level; its day is the name, its kernel the detail */
	CHART_LEGEND, /* none */
};

/* The smallest and largest of some figures. Both are NaN while there is none. */
struct range {
	double low;
	double high;
};

struct chart {
	enum chart_kind kind;
	const char *hint;
	const char *corner; /* the title of the rows' names */
	const char *unit;
	bool logarithmic;
	bool joined; /* a line runs through the points of each series */
	bool panel; /* it is small, and shares a line with its like */
	double rule; /* the value that gets a stronger line, such as a Ratio of 1 */
	double goal; /* the limit of --goal on the vertical axis, or 0 */
	struct range room; /* that the axis has at least, so that panels can share one */
	struct strv keys;
	struct chart_row *rows;
	size_t row_count;
};

#define EMPTY_RANGE ((struct range){ NAN, NAN })

/* Passes over what is unknown. */
void range_add(struct range *range, double value);
/*
 * Makes room for the value and the dots, but only for so much of the interval: one from three
 * runs can be wide enough to squeeze all else into a corner.
 */
void range_add_reading(struct range *range, const struct reading *reading, bool logarithmic);

/* Takes the array. Of more than MOST_DOTS, it keeps evenly spaced ranks from lowest to highest. */
void reading_take_dots(struct reading *reading, struct dot *dots, size_t count);
/* Each of these is valid until the next is added. */
struct chart_row *chart_add_row(struct chart *chart, const char *name, size_t series);
struct reading *chart_row_add(struct chart_row *row, size_t series, double value);

/* "Term: text", and beneath it lines such as those of a kernel's log. */
struct entry {
	const char *term;
	const char *text;
	struct strv quoted;
};

struct entries {
	struct entry *items;
	size_t count;
};

#define AUTO_ENTRIES __attribute__((cleanup(entries_free)))

/* Returns the entry, or NULL if there is an equal one already. */
struct entry *entries_add(struct entries *entries, const char *term, const char *text);
const char *entry_text(const struct entry *entry);
void entries_free(struct entries *entries);

enum item_kind {
	ITEM_PARAGRAPH,
	ITEM_HINT, /* how to read what stands beside it */
	ITEM_LIST,
	ITEM_TERMS, /* a list whose terms may have a column of their own */
	ITEM_TABLE,
	ITEM_CHART,
	ITEM_COMMAND,
};

struct item {
	enum item_kind kind;
	/* Of a chart, its title. Of a list, what plain text puts before each entry. */
	const char *text;
	/* A page hides the items that have the same one behind it, until the reader opens it. */
	const char *fold;
	bool unfolded;
	struct entries entries;
	struct text_table table;
	struct chart chart;
	struct strv words; /* of a command */
};

struct section {
	const char *anchor; /* one word, which may repeat */
	const char *title;
	const char *detail;
	struct strv legend; /* what its tables need explained, at the end of the document */
	bool evident; /* plain text does without the title */
	struct item *items;
	size_t item_count;
};

/* Valid until the next is added. `text` may be NULL. */
struct item *section_add(struct section *section, enum item_kind kind, const char *text);
struct text_table *section_add_table(struct section *section, const char *alignments, bool is_main);
struct chart *section_add_chart(struct section *section, enum chart_kind kind, const char *title);
/* Takes the entries. Adds nothing if there are none. */
void section_add_list(struct section *section, enum item_kind kind, const char *prefix,
		      struct entries *entries);
/* Drops the last item, which has turned out to say nothing. */
void section_drop_last(struct section *section);
/* Folds the items from `first` on. */
void section_fold(struct section *section, size_t first, const char *summary, bool unfolded);

/* One job; or, without a title, what holds for all of them. */
struct chapter {
	const char *title;
	const char *subject; /* "Job: ...", or NULL */
	struct section *sections;
	size_t section_count;
};

/* The section is valid until the next is added, and is not drawn unless it gets an item. */
struct section *chapter_add(struct chapter *chapter, const char *anchor, const char *title);
/* The same for a section whose title plain text does without. */
struct section *chapter_add_evident(struct chapter *chapter, const char *anchor, const char *title);

#define MOST_FINDINGS 5
#define NOTE_PREFIX "Note"

struct document {
	struct strv titles; /* from the fullest to the shortest */
	struct strv reply_headers; /* of a mail that follows up another, in place of a title */
	const char *byline;
	struct strv findings;
	struct entries cautions; /* the caveats that must not wait until the end */
	struct chapter *chapters;
	size_t chapter_count;
};

#define AUTO_DOCUMENT __attribute__((cleanup(document_free)))

/* Valid until the next is added. */
struct chapter *document_add(struct document *document, const char *title);
/* Whether several chapters have titles, which are then worth showing. */
bool document_has_chapters(const struct document *document);
void document_free(struct document *document);

#define UNKNOWN_SHOWN "n/a"

/*
 * Writes a figure in plain decimals, with at least `digits` significant ones and at least
 * `decimals`. With `digits` 0, it has just that many decimals. NaN is UNKNOWN_SHOWN.
 */
const char *figure_shown(double value, int digits, int decimals);
/* How many decimals that comes to. */
int figure_decimals(double value, int digits, int decimals);
/* "1.20-1.31", rounded outwards so that it never looks surer than it is. */
const char *interval_shown(double low, double high, int digits, int decimals);
