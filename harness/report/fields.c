#include "harness/report/fields.h"

#include <stdlib.h>
#include <string.h>

#include "harness/report/document.h"
#include "lib/util/text.h"

#define OTHER_DIGITS 3

static const struct column *find_named(const char *name)
{
	for (size_t i = 0; i < columns_count; i++) {
		const struct column *column = &columns[i];

		if (column->name && (text_names(name, column->name) ||
				     (column->title && text_names(name, column->title)) ||
				     (!column->interval && text_names(name, column->key))))
			return column;
	}
	return NULL;
}

static void add_field(struct fields *fields, const char *name, const struct column *named)
{
	*ARRAY_PUSH(fields->items, fields->count) =
		(struct chosen_column){ text_intern(name), named ? named : column_find(name),
					named };
}

static void add_own_keys(const struct cell *cell, struct map *seen, struct strv *keys)
{
	AUTO_LIST struct values own = cell_own_values(cell);

	for (size_t i = 0; i < own.count; i++)
		if (map_add(seen, own.items[i].key))
			strv_add(keys, own.items[i].key);
}

/* Before a run a table has no cells, and an empty one shows which metrics it will have. */
void fields_own_keys(const struct summary *summary, struct strv *keys)
{
	AUTO_MAP struct map seen = { 0 };

	for_each(table, summary->tables) {
		AUTO_FREE struct estimate *none = xcalloc(table->measure_count, sizeof(*none));

		add_own_keys(&(struct cell){ .table = table, .figures = none }, &seen, keys);
		for_each(cell, table->cells)
			add_own_keys(cell, &seen, keys);
	}
}

static void add_all_keys(const struct strv *own_keys, struct strv *keys)
{
	for (size_t i = 0; i < columns_count; i++)
		strv_add_once(keys, columns[i].key);
	strv_extend(keys, own_keys);
}

/* Before a run, nothing says which figures a command, or a script that it names, will report. */
static bool may_report_figures(const struct summary *summary)
{
	for_each(table, summary->tables) {
		const char *command = pairs_get(&table->job->params, "command");

		if (!table->cells.count &&
		    (strstr(command, FIGURES_VARIABLE) || strpbrk(command, "./")))
			return true;
	}
	return false;
}

static int add_typed(struct fields *fields, const char *option, const char *typed,
		     const struct report *report, const struct strv *own_keys, struct error *err)
{
	const struct column *named = find_named(text_names(typed, "[runs]") ? "runs" : typed);
	const char *key = named ? named->key : NULL;
	AUTO_STRV struct strv keys = { 0 };

	for (size_t i = 0; i < columns_count; i++)
		if (columns[i].name)
			strv_add(&keys, columns[i].name);
	add_all_keys(own_keys, &keys);
	for (size_t i = 0; i < keys.count && !key; i++)
		if (text_names(typed, keys.items[i]))
			key = keys.items[i];
	if (!key && may_report_figures(&report->summary))
		key = typed;
	if (!key)
		return fail(err, "%s: there is no column \"%s\"; there are %s", option,
			    intern_printable(typed), intern_printable(intern_join(&keys, ", ")));
	if (text_starts(key, "relative") && !report->request->reference)
		return fail(err, "%s: the column %s needs --reference", option, typed);
	add_field(fields, named ? named->name : key, named);
	return 0;
}

int fields_choose(struct report *report, const struct strv *own_keys, struct error *err)
{
	struct column_choice *choice = &report->columns;
	AUTO_STRV struct strv words = { 0 };
	AUTO_LIST struct fields fields = { 0 };
	/* As in "+a,b", which adds both. */
	struct strv *list = &choice->listed;

	if (!report->request->columns)
		return 0;
	strv_split(&words, report->request->columns, ", ");
	if (!words.count)
		return fail(err, "--columns: the list is empty");
	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.items[i];

		if (*word == '+' || *word == '-')
			list = *word++ == '+' ? &choice->added : &choice->removed;
		if (add_typed(&fields, "--columns", word, report, own_keys, err))
			return -1;
		strv_add_once(list, fields.items[fields.count - 1].name);
	}
	return 0;
}

/* For scripts, a short name stands for its column's key, or for both ends of an interval. */
static void add_names(const struct strv *names, bool for_people, struct strv *all)
{
	for_each(name, *names) {
		const struct column *named = for_people ? NULL : find_named(name);

		strv_add(all, named ? named->key : name);
		if (named && named->interval)
			strv_add(all, named[1].key);
	}
}

static struct fields fields_chosen(const struct column_choice *choice, const struct strv *usual,
				   bool for_people)
{
	AUTO_STRV struct strv names = { 0 };
	AUTO_STRV struct strv removed = { 0 };
	struct fields fields = { 0 };

	if (!choice->listed.count)
		strv_extend(&names, usual);
	add_names(&choice->listed, for_people, &names);
	add_names(&choice->added, for_people, &names);
	add_names(&choice->removed, for_people, &removed);
	for_each(name, names)
		if (!strv_has(&removed, name) && !fields_have(&fields, name) &&
		    !(for_people && text_is(name, "row")))
			add_field(&fields, name, for_people ? find_named(name) : NULL);
	return fields;
}

struct fields fields_for_people(const struct report *report, const char *usual)
{
	AUTO_STRV struct strv names = { 0 };

	strv_split(&names, usual, " ");
	if (report->request->reference)
		strv_split(&names, "rel rel_ci", " ");
	return fields_chosen(&report->columns, &names, true);
}

/* The jobs' own columns follow the fixed ones. */
struct fields fields_for_scripts(const struct report *report)
{

	AUTO_STRV struct strv own_keys = { 0 };
	AUTO_STRV struct strv keys = { 0 };

	fields_own_keys(&report->summary, &own_keys);
	add_all_keys(&own_keys, &keys);
	return fields_chosen(&report->columns, &keys, false);
}

bool fields_have(const struct fields *fields, const char *name)
{
	for (size_t i = 0; i < fields->count; i++)
		if (text_is(fields->items[i].name, name))
			return true;
	return false;
}

struct values fields_values(const struct fields *fields, const struct cell *cell)
{
	AUTO_LIST struct values own = cell_own_values(cell);
	struct values values = { 0 };

	for (size_t i = 0; i < fields->count; i++) {
		const struct chosen_column *field = &fields->items[i];
		const struct value *value = field->column ? NULL : values_find(&own, field->name);

		if (field->column)
			values_add_column(&values, field->column, cell);
		else
			*ARRAY_PUSH(values.items, values.count) =
				value ? *value :
					(struct value){ field->name, COLUMN_FIGURE, NULL, NAN,
							true };
	}
	return values;
}

static double field_number(const struct chosen_column *field, const struct cell *cell)
{
	AUTO_LIST struct values values = fields_values(
		&(struct fields){ &(struct chosen_column){ field->name, field->column, false }, 1 },
		cell);

	return values.items->number;
}

const char *field_shown(const struct chosen_column *field, const struct cell *cell)
{
	if (field->named || (field->column && field->column->type != COLUMN_FIGURE))
		return column_shown(field->column, cell);
	return figure_shown(field_number(field, cell), OTHER_DIGITS, 0);
}

struct sort_key {
	struct cell *cell;
	size_t index; /* of the cell, before sorting */
	size_t block_start; /* the index of its block's first cell */
	int direction;
	double number;
	const char *text; /* NULL for a number */
};

/* Within each block. What is unknown comes last, and 6.9 comes before 6.10. */
static int by_key(const void *first, const void *second)
{
	const struct sort_key *a = first;
	const struct sort_key *b = second;
	const int unknown =
		a->text ? !*a->text - !*b->text : !!isnan(a->number) - !!isnan(b->number);
	const int order = a->text ? strverscmp(a->text, b->text) : ORDER(a->number, b->number);

	return ORDER(a->block_start, b->block_start)  ?:
		       unknown			      ?:
		       ORDER(a->direction * order, 0) ?:
							ORDER(a->index, b->index);
}

/* With no load every Ratio is 1, and Time is what the rows are judged by. */
static double sorting_number(const struct chosen_column *field, const struct cell *cell)
{
	if (text_is(field->name, "ratio") && block_is_baseline(cell->block))
		return cell->figures[MEASURE_TIME].value;
	return field_number(field, cell);
}

static void sort_table(struct table *table, const struct chosen_column *field, int direction)
{
	AUTO_FREE struct sort_key *keys = xcalloc(table->cells.count, sizeof(*keys));
	const bool is_text = field->column && field->column->type == COLUMN_TEXT;

	table_name_rows(table);
	for (size_t i = 0, start = 0; i < table->cells.count; i++) {
		struct cell *cell = table->cells.items[i];

		start = cell->block == table->cells.items[start]->block ? start : i;
		keys[i] = (struct sort_key){ cell,
					     i,
					     start,
					     direction,
					     sorting_number(field, cell),
					     is_text ? column_text(field->column, cell) : NULL };
	}
	qsort(keys, table->cells.count, sizeof(*keys), by_key);
	for (size_t i = 0; i < table->cells.count; i++)
		table->cells.items[i] = keys[i].cell;
	table->ordered = true;
}

int fields_sort(struct report *report, const struct strv *own_keys, struct error *err)
{
	AUTO_STRV struct strv words = { 0 };
	AUTO_LIST struct fields fields = { 0 };

	if (!report->request->sort)
		return 0;
	strv_split(&words, report->request->sort, ", ");
	if (!words.count)
		return fail(err, "--sort: give a column, such as ratio");
	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.items[i];

		if (add_typed(&fields, "--sort", word + (*word == '-' || *word == '+'), report,
			      own_keys, err))
			return -1;
	}
	/* Each pass keeps the order of equal rows, so the first column decides by going last. */
	for (size_t i = fields.count; i-- > 0;)
		for_each(table, report->summary.tables)
			sort_table(table, &fields.items[i], *words.items[i] == '-' ? -1 : 1);
	return 0;
}
