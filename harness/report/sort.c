#include "harness/report/sort.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness/report/fields.h"
#include "harness/stats/arrange.h"
#include "lib/util/text.h"

struct entry {
	size_t index; /* of the cell */
	size_t block_start; /* the index of its block's first cell */
	int direction;
	double number;
	char *text; /* NULL for a number */
};

static int by_value(const struct entry *a, const struct entry *b)
{
	const bool a_unknown = a->text ? !*a->text : isnan(a->number);
	const bool b_unknown = b->text ? !*b->text : isnan(b->number);

	if (a_unknown || b_unknown)
		return a_unknown - b_unknown;
	/* 6.9 comes before 6.10. */
	if (a->text && b->text)
		return a->direction * strverscmp(a->text, b->text);
	return a->direction * ((a->number > b->number) - (a->number < b->number));
}

static int by_entry(const void *first, const void *second)
{
	const struct entry *a = first;
	const struct entry *b = second;
	const int order = by_value(a, b);

	if (a->block_start != b->block_start)
		return a->block_start < b->block_start ? -1 : 1;
	return order ? order : (a->index > b->index) - (a->index < b->index);
}

/* With no load every Ratio is 1, and Time is what the rows are judged by. */
static double number_of(const struct field *field, const struct line *line)
{
	if (text_is(field->name, "ratio") &&
	    block_is_baseline(&line->table->blocks[line->cell->block]))
		return line->cell->figures.time_s;
	return field_number(field, line);
}

static void sort_table(struct table *table, const struct field *field, int direction)
{
	AUTO_ROW_NAMES struct row_names names = row_names_of(table);
	AUTO_FREE struct entry *entries = xcalloc(table->cell_count, sizeof(*entries));
	AUTO_FREE size_t *order = xcalloc(table->cell_count, sizeof(*order));
	const bool is_text = field->column && field->column->type == COLUMN_TEXT;

	for (size_t i = 0; i < table->cell_count; i++) {
		const struct line line = { table, &names, &table->cells[i] };
		size_t start = 0;

		while (table->cells[start].block != line.cell->block)
			start++;
		entries[i] = (struct entry){ .index = i,
					     .block_start = start,
					     .direction = direction,
					     .number = number_of(field, &line),
					     .text = is_text ? field->column->text(&line) : NULL };
	}
	qsort(entries, table->cell_count, sizeof(*entries), by_entry);
	for (size_t i = 0; i < table->cell_count; i++) {
		order[i] = entries[i].index;
		free(entries[i].text);
	}
	arrange_cells(table, order);
	table->ordered = true;
}

int sort_apply(const struct report_request *request, const struct strv *own_keys,
	       struct summary *summary, struct error *err)
{
	AUTO_STRV struct strv words = { 0 };
	AUTO_FIELDS struct fields fields = { 0 };

	if (!request->sort)
		return 0;
	strv_split(&words, request->sort, ", ");
	if (!words.count)
		return fail(err, "--sort: give a column, such as ratio");
	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.items[i];

		if (fields_add_typed(&fields, "--sort", word + (*word == '-' || *word == '+'),
				     request, own_keys, err))
			return -1;
	}
	/* Each pass keeps the order of equal rows, so the first column decides by going last. */
	for (size_t i = fields.count; i-- > 0;)
		for (size_t k = 0; k < summary->table_count; k++)
			sort_table(&summary->tables[k], &fields.items[i],
				   *words.items[i] == '-' ? -1 : 1);
	return 0;
}
