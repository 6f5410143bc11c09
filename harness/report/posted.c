/* Makes cells of posted rows, which give finished figures in place of samples. */
#include "harness/report/report.h"

#include <stdlib.h>
#include <string.h>

#include "lib/util/text.h"

double cell_mean_named(const struct cell *cell, const char *name)
{
	for (size_t i = 0; cell->posted && i < cell->posted->own_count; i++)
		if (text_names(cell->posted->own[i].name, name))
			return cell->posted->own[i].value;
	return series_mean_named(cell_series(cell), name);
}

void cell_given_names(const struct cell *cell, struct strv *names)
{
	for (size_t i = 0; cell->posted && i < cell->posted->own_count; i++)
		strv_add(names, cell->posted->own[i].name);
}

struct metric_value cell_metric(const struct cell *cell, const struct metric *metric)
{
	double value;

	if (!cell->posted)
		return series_metric(cell_series(cell), metric);
	value = cell_mean_named(cell, metric->key);
	if (isnan(value))
		value = metric->scale * cell_mean_named(cell, metric->of) /
			(*metric->per ? cell_mean_named(cell, metric->per) : 1);
	return (struct metric_value){ isfinite(value) ? value : NAN, NAN, NAN };
}

/* The figures have no rounds, so no test takes them. */
static void fill_cell(struct cell *cell, const struct posted_row *row)
{
	const char *interval = row->cells[POSTED_INTERVAL];
	const char *dash = interval ? strchr(interval, '-') : NULL;
	struct estimate *figures = cell->figures;

	*ARRAY_PUSH(cell->runs, cell->run_count) = cell->table->runs[0];
	cell->posted = row;
	cell->remark = row->remark ?: "";
	cell->of_kernel = !row->of_filesystem;
	cell->succeeded = row->runs;
	figures[MEASURE_TIME].value = row->figures[POSTED_TIME];
	figures[MEASURE_RATIO].value = row->figures[POSTED_RATIO];
	figures[MEASURE_RATIO].interval =
		dash && dash > interval && dash[1] ?
			(struct interval){ strtod(interval, NULL), strtod(dash + 1, NULL) } :
			(struct interval){ cell_mean_named(cell, "ratio_lo"),
					   cell_mean_named(cell, "ratio_hi") };
	figures[MEASURE_LOAD_RATE].value = cell_mean_named(cell, "load_rate");
	cell->block->rate_in_bytes |= !isnan(figures[MEASURE_LOAD_RATE].value);
	cell->block->rate_unit = cell->block->rate_in_bytes ? "MB/s" : "Loads/s";
	for (size_t i = MEASURE_METRICS; i < cell->table->measure_count; i++)
		figures[i].value = cell_metric(cell, table_metric(cell->table, i)).value;
}

static int by_first_run(const void *first, const void *second)
{
	return ORDER((*(const struct table *const *)first)->runs[0],
		     (*(const struct table *const *)second)->runs[0]);
}

/* Nothing says that two posted tables are of one job, so each stays by itself. */
void summary_add_posted(struct summary *summary, const struct results *results)
{
	for (size_t i = 0; i < results->run_count; i++) {
		struct run *run = &results->runs[i];
		AUTO_LIST struct tables one = { 0 };

		if (!run->posted_count)
			continue;
		/* The header gives a block for each load, and a row for each kernel. */
		one = summary_planned(&(struct results){ .runs = run, .run_count = 1 }).tables;
		for (const struct posted_row *row = run->posted;
		     row < run->posted + run->posted_count; row++)
			fill_cell(table_add_cell(*one.items, (*one.items)->blocks.items[row->load],
						 (*one.items)->rows.items[row->kernel]),
				  row);
		LIST_ADD(summary->tables, *one.items);
	}
	if (summary->tables.count)
		qsort(summary->tables.items, summary->tables.count, sizeof(struct table *),
		      by_first_run);
}
