#include "harness/stats/table.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "lib/util/text.h"

#define MOST_FIGURES_ACROSS 6

struct cell *table_add_cell(struct table *table, struct block *block, struct row *row)
{
	struct cell *cell = LIST_ADD(table->all_cells, xcalloc(1, sizeof(*cell)));

	*cell = (struct cell){
		table, block, row, row, .rate_scale = 1, .origin = "", .remark = ""
	};
	cell->figures = xcalloc(table->measure_count, sizeof(*cell->figures));
	for (size_t i = 0; i < table->measure_count; i++)
		cell->figures[i] = estimate_unknown();
	table->cells = table->all_cells;
	return cell;
}

void table_free(struct table *table)
{
	for_each(cell, table->all_cells) {
		free(cell->samples);
		free(cell->replaced);
		free(cell->runs);
		free(cell->figures);
		free(cell->outliers);
		free(cell);
	}
	for_each(row, table->all_rows) {
		free(row->relabelled);
		free(row);
	}
	for_each(block, table->blocks) {
		free(block->shown.items);
		free(block);
	}
	free(table->reported);
	free(table->views);
	free(table->metrics.items);
	free(table->runs);
	free(table->all_rows.items);
	free(table->blocks.items);
	free(table->all_cells.items);
	free(table->shown_blocks.items);
	free(table->shown.items);
	free(table->series.items);
	free(table);
}

void cells_sort(struct cells cells, int (*compare)(const void *, const void *, void *), void *data)
{
	g_qsort_with_data(cells.items, (int)cells.count, sizeof(struct cell *), compare, data);
}

bool table_has_several_machines(const struct table *table)
{
	for_each(row, table->all_rows)
		if (row->host)
			return true;
	return false;
}

struct view view_of_names(const char *title, const struct strv *names)
{
	struct view view = { .title = title,
			     .shape = names->count > MOST_FIGURES_ACROSS ? VIEW_COLUMN_PER_TARGET :
									   VIEW_ROW_PER_TARGET };

	for (size_t i = 0; i < names->count; i++) {
		const char *name = text_intern(names->items[i]);

		*ARRAY_PUSH(view.metrics, view.metric_count) = (struct metric){
			name, name, name, .per = "", .scale = 1, .exceeded_if = "", .mark = ""
		};
	}
	return view;
}

bool table_has_view(const struct table *table, enum view_shape shape)
{
	for (size_t i = 0; i < table->view_count; i++)
		if (table->views[i].shape == shape)
			return true;
	return false;
}

const struct view *table_view_of(const struct table *table, size_t measure)
{
	for (size_t i = 0; i < table->view_count && measure >= MEASURE_METRICS; i++) {
		if (measure - MEASURE_METRICS < table->views[i].metric_count)
			return &table->views[i];
		measure -= table->views[i].metric_count;
	}
	return NULL;
}

const struct metric *table_metric(const struct table *table, size_t measure)
{
	return measure >= MEASURE_METRICS && measure < table->measure_count ?
		       table->metrics.items[measure - MEASURE_METRICS] :
		       NULL;
}

size_t table_measure_of(const struct table *table, const struct metric *metric)
{
	size_t measure = MEASURE_METRICS;

	while (table_metric(table, measure) != metric)
		measure++;
	return measure;
}

const char *table_measure_key(const struct table *table, size_t measure)
{
	static const char *const keys[MEASURE_METRICS] = {
		[MEASURE_STRETCH] = "stretch",	   [MEASURE_PASS_RATE] = "loads_per_s",
		[MEASURE_TIME] = "time_s",	   [MEASURE_RATIO] = "ratio",
		[MEASURE_LOAD_RATE] = "load_rate",
	};

	if (measure_counter(measure))
		return measure_counter(measure)->column;
	return measure < MEASURE_METRICS ? keys[measure] : table_metric(table, measure)->key;
}

size_t table_measure_named(const struct table *table, const char *name)
{
	size_t found = text_names(name, "time") ? MEASURE_TIME :
		       text_names(name, "rate") ? MEASURE_LOAD_RATE :
						  SIZE_MAX;

	for (size_t i = 0; i < table->measure_count; i++) {
		const char *key = table_measure_key(table, i);

		/* A command's figures may differ in their case alone. */
		if (key && text_is(name, key))
			return i;
		if (key && found == SIZE_MAX &&
		    (text_names(name, key) ||
		     (i >= MEASURE_METRICS && text_starts(name, OWN_PREFIX) &&
		      text_is(name + strlen(OWN_PREFIX), key))))
			found = i;
	}
	return found;
}

const char *table_measure_names(const struct table *table)
{
	AUTO_STRV struct strv names = { 0 };

	for (size_t i = 0; i < table->measure_count; i++)
		if (table_measure_key(table, i))
			strv_add(&names, table_measure_key(table, i));
	return intern_printable(intern_join(&names, ", "));
}

int measure_direction(const struct table *table, size_t measure)
{
	return measure_sign(measure, table_metric(table, measure));
}

struct conditions row_conditions(const struct row *row)
{
	return (struct conditions){ .plan = row->plan,
				    .machine = row->machine,
				    .kernel = row->kernel,
				    .target = row->target,
				    .facts = row->facts,
				    .version = row->version,
				    .job = row->job,
				    .load = row->load };
}

const char *row_varied(const struct row *row)
{
	const struct conditions conditions = row_conditions(row);

	return row->plan->varied_keys.count ? conditions_varied(&conditions) : "";
}

bool row_is_other(const struct row *row)
{
	return row->target->other;
}

uint32_t rows_differ_in(const struct row *a, const struct row *b)
{
	uint32_t set = 0;

	for (uint32_t i = 0; i < FACTORS; i++)
		set |= (uint32_t)(a->factors[i] != b->factors[i]) << i;
	return set;
}

bool block_is_baseline(const struct block *block)
{
	return load_is_baseline(block->load);
}

bool cells_have_load(struct cells cells)
{
	for_each(cell, cells)
		if (!block_is_baseline(cell->block))
			return true;
	return false;
}

double cell_value(const struct cell *cell, size_t measure)
{
	return cell->figures[measure].value * (measure == MEASURE_LOAD_RATE ? cell->rate_scale : 1);
}

struct interval cell_interval(const struct cell *cell, size_t measure)
{
	const struct interval interval = cell->figures[measure].interval;
	const struct metric *metric = table_metric(cell->table, measure);
	const double most = metric && metric->most > 0 ? metric->most : (double)INFINITY;
	const double scale = measure == MEASURE_LOAD_RATE ? cell->rate_scale : 1;

	/* A rate of nothing has no interval on the log scale. */
	if ((measure == MEASURE_LOAD_RATE || measure == MEASURE_PASS_RATE) &&
	    !(cell_value(cell, measure) > 0))
		return (struct interval){ NAN, NAN };
	return (struct interval){ interval.low * scale,
				  interval.high > most ? most : interval.high * scale };
}

bool cell_has_job_there(const struct cell *cell)
{
	return cell->row->target == cell->job_row->target;
}

struct conditions cell_conditions(const struct cell *cell)
{
	const struct plan_record *plan = &cell->runs[0]->header.plan;
	struct conditions conditions = row_conditions(cell->row);

	conditions.plan = plan;
	conditions.load = cell->block->load;
	if (cell->sample_count) {
		conditions.load = &plan->loads[cell->samples[0]->load];
		conditions.job = plan_record_job(plan, (size_t)cell->samples[0]->job);
	}
	return conditions;
}

const struct plan_record *cell_plan(const struct cell *cell)
{
	return &cell->runs[cell->run_count - 1]->header.plan;
}

struct series cell_series(const struct cell *cell)
{
	return (struct series){ cell->samples, cell->sample_count };
}

const struct sample *cell_first_valid(const struct cell *cell)
{
	for (size_t i = 0; i < cell->sample_count; i++)
		if (!cell->samples[i]->error)
			return cell->samples[i];
	return NULL;
}

bool cell_has_outlier(const struct cell *cell, const struct sample *sample)
{
	for (size_t i = 0; i < cell->outlier_count; i++)
		if (cell->outliers[i] == sample)
			return true;
	return false;
}
