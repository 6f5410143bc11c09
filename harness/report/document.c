#include "harness/report/document.h"

#include <limits.h>
#include <stdlib.h>

#include "lib/util/text.h"

#define FURTHEST_INTERVAL_FACTOR 1.6
#define ONE_DECIMAL_FROM 10
#define WHOLE_FROM 100

struct text_table text_table_new(const char *alignments)
{
	struct text_table table = { 0 };

	for (; *alignments; alignments++)
		ARRAY_PUSH(table.columns, table.column_count)->left = *alignments == 'l';
	return table;
}

void text_table_add_column(struct text_table *table, const char *title, struct text_column column)
{
	*ARRAY_PUSH(table->columns, table->column_count) = column;
	table->filled = 0;
	text_table_put(table, title);
}

void text_table_put(struct text_table *table, const char *text)
{
	if (table->filled == table->row_count)
		text_table_add_row(table);
	strv_add(&table->rows[table->filled++], text);
}

struct strv *text_table_add_row(struct text_table *table)
{
	return ARRAY_PUSH(table->rows, table->row_count);
}

void text_table_add(struct text_table *table, ...)
{
	struct strv *cells = text_table_add_row(table);
	va_list args;

	va_start(args, table);
	while (cells->count < table->column_count)
		strv_add(cells, va_arg(args, const char *));
	va_end(args);
}

bool text_table_has_remarks(const struct text_table *table)
{
	for (size_t i = 0; i < table->remarks.count; i++)
		if (*table->remarks.items[i])
			return true;
	return false;
}

void text_table_free(struct text_table *table)
{
	for (size_t i = 0; i < table->row_count; i++)
		strv_free(&table->rows[i]);
	free(table->rows);
	free(table->columns);
	free(table->bars.values);
	strv_free(&table->remarks);
	*table = (struct text_table){ 0 };
}

void range_add(struct range *range, double value)
{
	if (!isfinite(value))
		return;
	range->low = fmin(range->low, value);
	range->high = fmax(range->high, value);
}

static void extend(struct range *range, bool logarithmic, double value)
{
	if (!logarithmic || value > 0)
		range_add(range, value);
}

void range_add_reading(struct range *range, const struct reading *reading, bool logarithmic)
{
	extend(range, logarithmic, reading->value);
	for (size_t i = 0; i < reading->dot_count; i++)
		extend(range, logarithmic, reading->dots[i].value);
	if (!isfinite(reading->value) || !isfinite(reading->low) || !isfinite(reading->high))
		return;
	extend(range, logarithmic, fmax(reading->low, reading->value / FURTHEST_INTERVAL_FACTOR));
	extend(range, logarithmic, fmin(reading->high, reading->value * FURTHEST_INTERVAL_FACTOR));
}

static int by_value(const void *first, const void *second)
{
	const struct dot *a = first;
	const struct dot *b = second;

	return (a->value > b->value) - (a->value < b->value);
}

void reading_take_dots(struct reading *reading, struct dot *dots, size_t count)
{
	qsort(dots, count, sizeof(*dots), by_value);
	for (size_t i = 0; count > MOST_DOTS && i < MOST_DOTS; i++)
		dots[i] = dots[i * (count - 1) / (MOST_DOTS - 1)];
	reading->dots = dots;
	reading->dot_count = min_u64(count, MOST_DOTS);
}

struct chart_row *chart_add_row(struct chart *chart, const char *name, size_t series)
{
	struct chart_row *row = ARRAY_PUSH(chart->rows, chart->row_count);

	row->name = text_intern(name);
	row->series = series;
	return row;
}

struct reading *chart_row_add(struct chart_row *row, size_t series, double value)
{
	struct reading *reading = ARRAY_PUSH(row->readings, row->reading_count);

	*reading = (struct reading){ .series = series, .value = value, .low = NAN, .high = NAN };
	return reading;
}

static void chart_free(struct chart *chart)
{
	for (size_t i = 0; i < chart->row_count; i++) {
		for (size_t k = 0; k < chart->rows[i].reading_count; k++)
			free(chart->rows[i].readings[k].dots);
		free(chart->rows[i].readings);
	}
	free(chart->rows);
	strv_free(&chart->keys);
}

struct entry *entries_add(struct entries *entries, const char *term, const char *text)
{
	const struct entry entry = { .term = term ? text_intern(term) : NULL,
				     .text = text_intern(text) };

	for (size_t i = 0; i < entries->count; i++)
		if (entries->items[i].term == entry.term && entries->items[i].text == entry.text)
			return NULL;
	*ARRAY_PUSH(entries->items, entries->count) = entry;
	return &entries->items[entries->count - 1];
}

const char *entry_text(const struct entry *entry)
{
	return entry->term ? intern_printf("%s: %s", entry->term, entry->text) : entry->text;
}

void entries_free(struct entries *entries)
{
	for (size_t i = 0; i < entries->count; i++)
		strv_free(&entries->items[i].quoted);
	free(entries->items);
	*entries = (struct entries){ 0 };
}

struct item *section_add(struct section *section, enum item_kind kind, const char *text)
{
	struct item *item = ARRAY_PUSH(section->items, section->item_count);

	item->kind = kind;
	item->text = text ? text_intern(text) : NULL;
	return item;
}

struct text_table *section_add_table(struct section *section, const char *alignments, bool is_main)
{
	struct text_table *table = &section_add(section, ITEM_TABLE, NULL)->table;

	*table = text_table_new(alignments);
	table->main = is_main;
	return table;
}

struct chart *section_add_chart(struct section *section, enum chart_kind kind, const char *title)
{
	struct chart *chart = &section_add(section, ITEM_CHART, title)->chart;

	*chart = (struct chart){ .kind = kind, .unit = "", .room = EMPTY_RANGE };
	return chart;
}

void section_add_list(struct section *section, enum item_kind kind, const char *prefix,
		      struct entries *entries)
{
	if (entries->count)
		section_add(section, kind, prefix)->entries = *entries;
	*entries = (struct entries){ 0 };
}

void section_drop_last(struct section *section)
{
	struct item *item = &section->items[--section->item_count];

	entries_free(&item->entries);
	text_table_free(&item->table);
	chart_free(&item->chart);
	strv_free(&item->words);
}

void section_fold(struct section *section, size_t first, const char *summary, bool unfolded)
{
	for (size_t i = first; i < section->item_count; i++) {
		section->items[i].fold = text_intern(summary);
		section->items[i].unfolded = unfolded;
	}
}

struct section *chapter_add(struct chapter *chapter, const char *anchor, const char *title)
{
	struct section *section = ARRAY_PUSH(chapter->sections, chapter->section_count);

	section->anchor = anchor;
	section->title = text_intern(title);
	return section;
}

struct section *chapter_add_evident(struct chapter *chapter, const char *anchor, const char *title)
{
	struct section *section = chapter_add(chapter, anchor, title);

	section->evident = true;
	return section;
}

struct chapter *document_add(struct document *document, const char *title)
{
	struct chapter *chapter = ARRAY_PUSH(document->chapters, document->chapter_count);

	chapter->title = title;
	return chapter;
}

bool document_has_chapters(const struct document *document)
{
	size_t titled = 0;

	for (size_t i = 0; i < document->chapter_count; i++)
		titled += document->chapters[i].title != NULL;
	return titled > 1;
}

static void section_free(struct section *section)
{
	while (section->item_count)
		section_drop_last(section);
	free(section->items);
	strv_free(&section->legend);
}

void document_free(struct document *document)
{
	for (size_t i = 0; i < document->chapter_count; i++) {
		for (size_t k = 0; k < document->chapters[i].section_count; k++)
			section_free(&document->chapters[i].sections[k]);
		free(document->chapters[i].sections);
	}
	free(document->chapters);
	strv_free(&document->titles);
	strv_free(&document->reply_headers);

	strv_free(&document->findings);
	entries_free(&document->cautions);
}

int figure_decimals(double value, int digits, int decimals)
{
	const int needed = value == 0 || !digits ? 0 : digits - 1 - (int)floor(log10(fabs(value)));

	return needed > decimals ? needed : decimals;
}

const char *figure_shown(double value, int digits, int decimals)
{
	if (!isfinite(value))
		return UNKNOWN_SHOWN;
	return intern_printf("%.*f", figure_decimals(value, digits, decimals), value);
}

static const char *end_shown(double value, double (*outwards)(double), int digits, int decimals)
{
	const int most = value >= WHOLE_FROM ? 0 : value >= ONE_DECIMAL_FROM ? 1 : INT_MAX;
	const int places = (int)min_i64(figure_decimals(value, digits, decimals), most);
	const double scale = pow(10, places);

	return figure_shown(outwards(value * scale) / scale, 0, places);
}

const char *interval_shown(double low, double high, int digits, int decimals)
{
	if (!isfinite(low) || isnan(high))
		return UNKNOWN_SHOWN;
	if (isinf(high))
		return intern_printf(">%s", end_shown(low, floor, digits, decimals));
	return intern_printf("%s-%s", end_shown(low, floor, digits, decimals),
			     end_shown(high, ceil, digits, decimals));
}
