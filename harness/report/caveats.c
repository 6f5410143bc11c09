#include "harness/report/caveats.h"

#include "harness/report/marks.h"
#include "harness/stats/metrics.h"
#include "lib/util/text.h"

/* One of known_marks, or one that a job's metric defines. */
struct caveat {
	struct mark text;
	const json_t *metric;
};

static size_t caveat_count(const struct table *table)
{
	return json_array_size(table->metrics) + known_marks_count;
}

/* The job's come first. That of a metric without a mark never holds. */
static struct caveat caveat_at(const struct table *table, size_t index)
{
	const json_t *metric = json_array_get(table->metrics, index);

	if (!metric)
		return (struct caveat){ known_marks[index - json_array_size(table->metrics)],
					NULL };
	return (struct caveat){ { get_text(metric, "mark"), NULL, get_text(metric, "explanation") },
				metric };
}

static bool holds_for(const struct caveat *caveat, const struct table *table,
		      const struct cell *cell)
{
	return caveat->text.holds ? caveat->text.holds(table, cell) :
				    metric_marks(caveat->metric, cell);
}

/* What it is divided by shapes a cell's figures, so hiding that must not hide its caveats. */
static bool holds(const struct caveat *caveat, const struct table *table, const struct cell *cell)
{
	const struct cell *const divisors[] = { cell->baseline, cell->reference };

	for (size_t i = 0; i < COUNT_OF(divisors); i++)
		if (cell_is_hidden(table, divisors[i]) && holds_for(caveat, table, divisors[i]))
			return true;
	return holds_for(caveat, table, cell);
}

void caveats_of_cell(const struct table *table, const struct cell *cell, struct strv *marks)
{
	for (size_t i = 0; i < caveat_count(table); i++) {
		const struct caveat caveat = caveat_at(table, i);

		if (holds(&caveat, table, cell))
			strv_add_once(marks, caveat.text.mark);
	}
}

static void add_sentence(const struct table *table, const struct row_names *names,
			 const struct caveat *caveat, struct strv *sentences)
{
	AUTO_STRV struct strv marked = { 0 };
	AUTO_STRV struct strv all = { 0 };
	AUTO_FREE char *list = NULL;
	AUTO_FREE char *sentence = NULL;
	AUTO_FREE char *gaps = strv_join(&table->gaps, "; ");

	for (size_t i = 0; i < table->cell_count; i++) {
		const char *row = names->rows.items[table->cells[i].row];

		strv_add_once(&all, row);
		if (holds(caveat, table, &table->cells[i]))
			strv_add_once(&marked, row);
	}
	list = strv_join(&marked, ", ");
	if (!caveat->text.explanation)
		sentence = xprintf("%s: %s.", caveat->text.mark, gaps);
	else if (marked.count == all.count)
		sentence = xprintf("%s: %s", caveat->text.mark, caveat->text.explanation);
	else
		sentence =
			xprintf("%s (%s): %s", caveat->text.mark, list, caveat->text.explanation);
	if (marked.count)
		strv_add_once(sentences, sentence);
}

static void add_interval_sentences(const struct table *table, struct strv *sentences)
{
	bool lacking = false;
	bool shown = false;
	bool remade = true;
	bool directories = false;
	bool fresh = false;

	for (size_t i = 0; i < table->cell_count && table_origin(table) != ORIGIN_POSTED; i++) {
		const struct cell *cell = &table->cells[i];

		lacking = lacking || cell->figures.runs < FEWEST_FOR_INTERVAL;
		shown = shown || cell->figures.runs >= FEWEST_FOR_INTERVAL;
		*(table->rows[cell->row].target->kind == TARGET_DIRECTORY ? &directories : &fresh) =
			true;
	}
	for (size_t i = 0; i < table->run_count; i++)
		remade = remade && table->runs[i]->header.plan.settings.remake;
	if (lacking)
		strv_add_once(sentences, "too few runs: with fewer than three there is no "
					 "interval, and no telling rows apart.");
	if (!shown || table_origin(table) != ORIGIN_RESULTS)
		return;
	if (fresh && !remade)
		strv_add_once(sentences,
			      "the intervals and differences hold for these instances of the "
			      "filesystems. With --remake they would cover making them anew.");
	else if (directories)
		strv_add_once(sentences, "a directory's intervals hold for this instance of its "
					 "filesystem, as it is now.");
}

static void add_choice_sentences(const struct table *table, struct strv *sentences)
{
	if (table->hidden_cells)
		strv_add_once(sentences,
			      "some rows or loads are not shown. The figures are as in the whole "
			      "report, and its differences allow for all its comparisons.");
	if (table_has_several_machines(table) &&
	    (table->reference_named || table_has_view(table, VIEW_AGAINST_REFERENCE)))
		strv_add_once(sentences, "several machines: a row is set only against a reference "
					 "on its own machine.");
}

void caveats_of_table(const struct table *table, const struct row_names *names,
		      struct strv *sentences)
{
	for (size_t i = 0; i < caveat_count(table); i++) {
		const struct caveat caveat = caveat_at(table, i);

		add_sentence(table, names, &caveat, sentences);
	}
	add_interval_sentences(table, sentences);
	add_choice_sentences(table, sentences);
	for (size_t i = 0; i < table->run_count; i++) {
		const struct strv *notes = &table->runs[i]->header.plan.notes;

		for (size_t k = 0; k < notes->count; k++)
			strv_add_once(sentences, notes->items[k]);
	}
}
