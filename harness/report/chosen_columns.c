#include "harness/report/chosen_columns.h"

#include <glib.h>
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

static void add_chosen(struct chosen_columns *chosen, const char *name, const struct column *named)
{
	*ARRAY_PUSH(chosen->items, chosen->count) =
		(struct chosen_column){ text_intern(name), named ? named : column_find(name),
					named };
}

/* NULL if there is none. */
static const struct value *values_find(const struct values *values, const char *key)
{
	for (size_t i = 0; i < values->count; i++)
		if (text_is(values->items[i].key, key))
			return &values->items[i];
	return NULL;
}

/* A job may give its figures any name, but cannot take that of a column. */
static void add_own(struct values *values, const char *key, bool is_count, double number)
{
	if (!column_find(key) && !values_find(values, key))
		values_add_number(
			values, key,
			is_count && number == floor(number) ? COLUMN_COUNT : COLUMN_FIGURE, number);
}

static void add_metrics(const struct cell *cell, struct values *values)
{
	const struct table *table = cell->table;

	for (size_t i = MEASURE_METRICS; i < table->measure_count; i++) {
		const struct metric *metric = table_metric(table, i);
		const struct view *view = table_view_of(table, i);
		const char *key = view == table->main_view && column_find(metric->key) ?
					  intern_printf(OWN_PREFIX "%s", metric->key) :
					  metric->key;

		add_own(values, key, text_is(metric->key, metric->of), cell_value(cell, i));
		if (view->shape == VIEW_AGAINST_REFERENCE)
			add_own(values, intern_printf("%s_ratio", key), false,
				cell_relative_metric(cell, metric));
	}
	for (size_t i = MEASURE_METRICS; i < table->measure_count; i++) {
		const char *key = table_measure_key(table, i);
		const char *prefix = column_find(key) ? OWN_PREFIX : "";

		if (table_view_of(table, i) != table->main_view)
			continue;
		add_own(values, intern_printf("%s%s_lo", prefix, key), false,
			cell_interval(cell, i).low);
		add_own(values, intern_printf("%s%s_hi", prefix, key), false,
			cell_interval(cell, i).high);
	}
}

/* The job's own columns: its metrics and their intervals, its phases' seconds, and its counters. */
static struct values cell_own_values(const struct cell *cell)
{
	const struct sample *sample = cell_first_valid(cell);
	AUTO_STRV struct strv given = { 0 };
	struct values values = { 0 };

	add_metrics(cell, &values);
	for (size_t i = 0; sample && i < sample->job_figures.phase_count; i++) {
		const char *phase = sample->job_figures.phases[i].name;

		add_own(&values, intern_printf("%s_s", phase), false,
			cell_mean_named(cell, intern_printf("%s.wall_ns", phase)) / 1e9);
	}
	for (size_t i = 0; sample && i < sample->job_figures.counter_count; i++) {
		const char *name = sample->job_figures.counters[i].name;

		add_own(&values, name, true, cell_mean_named(cell, name));
	}
	cell_given_names(cell, &given);
	for_each(name, given)
		if (!text_ends(name, "wall_ns"))
			add_own(&values, name, true, cell_mean_named(cell, name));
	return values;
}

static void add_own_keys(const struct cell *cell, struct map *seen, struct strv *keys)
{
	AUTO_LIST struct values own = cell_own_values(cell);

	for (size_t i = 0; i < own.count; i++)
		if (map_add(seen, own.items[i].key))
			strv_add(keys, own.items[i].key);
}

/* Before a run a table has no cells, and an empty one shows which metrics it will have. */
void columns_own_keys(const struct summary *summary, struct strv *keys)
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

static int add_typed(struct chosen_columns *chosen, const char *option, const char *typed,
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
	add_chosen(chosen, named ? named->name : key, named);
	return 0;
}

int columns_choose(struct report *report, const struct strv *own_keys, struct error *err)
{
	struct column_choice *choice = &report->columns;
	AUTO_STRV struct strv words = { 0 };
	AUTO_LIST struct chosen_columns chosen = { 0 };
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
		if (add_typed(&chosen, "--columns", word, report, own_keys, err))
			return -1;
		strv_add_once(list, chosen.items[chosen.count - 1].name);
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

static struct chosen_columns columns_chosen(const struct column_choice *choice,
					    const struct strv *usual, bool for_people)
{
	AUTO_STRV struct strv names = { 0 };
	AUTO_STRV struct strv removed = { 0 };
	struct chosen_columns chosen = { 0 };

	if (!choice->listed.count)
		strv_extend(&names, usual);
	add_names(&choice->listed, for_people, &names);
	add_names(&choice->added, for_people, &names);
	add_names(&choice->removed, for_people, &removed);
	for_each(name, names)
		if (!strv_has(&removed, name) && !columns_have(&chosen, name) &&
		    !(for_people && text_is(name, "row")))
			add_chosen(&chosen, name, for_people ? find_named(name) : NULL);
	return chosen;
}

struct chosen_columns columns_for_people(const struct report *report, const char *usual)
{
	AUTO_STRV struct strv names = { 0 };

	strv_split(&names, usual, " ");
	if (report->request->reference)
		strv_split(&names, "rel rel_ci", " ");
	return columns_chosen(&report->columns, &names, true);
}

/* The jobs' own columns follow the fixed ones. */
struct chosen_columns columns_for_scripts(const struct report *report)
{

	AUTO_STRV struct strv own_keys = { 0 };
	AUTO_STRV struct strv keys = { 0 };

	columns_own_keys(&report->summary, &own_keys);
	add_all_keys(&own_keys, &keys);
	return columns_chosen(&report->columns, &keys, false);
}

bool columns_have(const struct chosen_columns *chosen, const char *name)
{
	for (size_t i = 0; i < chosen->count; i++)
		if (text_is(chosen->items[i].name, name))
			return true;
	return false;
}

struct values columns_values(const struct chosen_columns *chosen, const struct cell *cell)
{
	AUTO_LIST struct values own = cell_own_values(cell);
	struct values values = { 0 };

	for (size_t i = 0; i < chosen->count; i++) {
		const struct chosen_column *selected = &chosen->items[i];
		const struct value *value =
			selected->column ? NULL : values_find(&own, selected->name);

		if (selected->column)
			values_add_column(&values, selected->column, cell);
		else
			*ARRAY_PUSH(values.items, values.count) =
				value ? *value :
					(struct value){ selected->name, COLUMN_FIGURE, NULL, NAN,
							true };
	}
	return values;
}

static double chosen_number(const struct chosen_column *selected, const struct cell *cell)
{
	AUTO_LIST struct values values = columns_values(
		&(struct chosen_columns){
			&(struct chosen_column){ selected->name, selected->column, false }, 1 },
		cell);

	return values.items->number;
}

const char *chosen_shown(const struct chosen_column *selected, const struct cell *cell)
{
	if (selected->named || (selected->column && selected->column->type != COLUMN_FIGURE))
		return column_shown(selected->column, cell);
	return figure_shown(chosen_number(selected, cell), OTHER_DIGITS, 0);
}

struct sort_key {
	struct cell *cell;
	size_t block_start; /* the index of its block's first cell */
	double number;
	const char *text; /* NULL for a number */
};

/* Orders the cells of a block. What is unknown comes last, and 6.9 comes before 6.10. */
static int by_key(const void *first, const void *second, void *arg)
{
	const int direction = *(const int *)arg;
	const struct sort_key *a = first;
	const struct sort_key *b = second;
	const int unknown =
		a->text ? !*a->text - !*b->text : !!isnan(a->number) - !!isnan(b->number);
	const int order = a->text ? strverscmp(a->text, b->text) : ORDER(a->number, b->number);

	return ORDER(a->block_start, b->block_start) ?: unknown ?: direction * order;
}

/* With no load every Ratio is 1, and Time is what the rows are judged by. */
static double sorting_number(const struct chosen_column *selected, const struct cell *cell)
{
	if (text_is(selected->name, "ratio") && block_is_baseline(cell->block))
		return cell->figures[MEASURE_TIME].value;
	return chosen_number(selected, cell);
}

static void sort_table(struct table *table, const struct chosen_column *selected, int direction)
{
	AUTO_FREE struct sort_key *keys = xcalloc(table->cells.count, sizeof(*keys));
	const bool is_text = selected->column && selected->column->type == COLUMN_TEXT;

	table_name_rows(table);
	for (size_t i = 0, start = 0; i < table->cells.count; i++) {
		struct cell *cell = table->cells.items[i];

		start = cell->block == table->cells.items[start]->block ? start : i;
		keys[i] = (struct sort_key){ cell, start, sorting_number(selected, cell),
					     is_text ? column_text(selected->column, cell) : NULL };
	}
	/* This sort is stable, so equal rows keep their order. */
	g_qsort_with_data(keys, (int)table->cells.count, sizeof(*keys), by_key, &direction);
	for (size_t i = 0; i < table->cells.count; i++)
		table->cells.items[i] = keys[i].cell;
	table->ordered = true;
}

int columns_sort(struct report *report, const struct strv *own_keys, struct error *err)
{
	AUTO_STRV struct strv words = { 0 };
	AUTO_LIST struct chosen_columns chosen = { 0 };

	if (!report->request->sort)
		return 0;
	strv_split(&words, report->request->sort, ", ");
	if (!words.count)
		return fail(err, "--sort: give a column, such as ratio");
	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.items[i];

		if (add_typed(&chosen, "--sort", word + (*word == '-' || *word == '+'), report,
			      own_keys, err))
			return -1;
	}
	/* Each pass keeps the order of equal rows, so the first column decides by going last. */
	for (size_t i = chosen.count; i-- > 0;)
		for_each(table, report->summary.tables)
			sort_table(table, &chosen.items[i], *words.items[i] == '-' ? -1 : 1);
	return 0;
}
