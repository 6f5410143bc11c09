#include "harness/stats/table.h"

#include <stdlib.h>
#include <string.h>

#include "lib/util/intern.h"

#define MOST_FIGURES_ACROSS 6

struct line line_of(const struct table *table, const struct cell *cell)
{
	return (struct line){ table, cell, &table->rows[cell->row],
			      .block = &table->blocks[cell->block] };
}

static double scale_of(const struct line *line, size_t measure)
{
	return measure == MEASURE_LOAD_RATE ? line->cell->rate_scale : 1;
}

double line_value(const struct line *line, size_t measure)
{
	return line->cell->estimates[measure].value * scale_of(line, measure);
}

struct interval line_interval(const struct line *line, size_t measure)
{
	const struct interval interval = estimate_interval(&line->cell->estimates[measure]);
	const struct metric *metric = table_metric(line->table, measure);
	const double most = metric && metric->most > 0 ? metric->most : (double)INFINITY;
	const double scale = scale_of(line, measure);

	/* A posted row has this interval alone. A rate of nothing has none on the log scale. */
	if (measure == MEASURE_RATIO)
		return line->cell->figures.ratio_ci;
	if ((measure == MEASURE_LOAD_RATE || measure == MEASURE_PASS_RATE) &&
	    !(line_value(line, measure) > 0))
		return (struct interval){ NAN, NAN };
	return (struct interval){ interval.low * scale,
				  interval.high > most ? most : interval.high * scale };
}

void table_free(struct table *table)
{
	for (size_t i = 0; i < table->cell_count + table->hidden_cells; i++) {
		free(table->cells[i].samples);
		free(table->cells[i].replaced);
		free(table->cells[i].runs);
		free(table->cells[i].estimates);
		free(table->cells[i].outliers);
	}
	for (size_t i = 0; i < table_all_rows(table); i++)
		free(table->rows[i].relabelled);
	free(table->reported);
	free(table->views);
	free(table->runs);
	free(table->rows);
	free(table->blocks);
	free(table->cells);
}

enum origin table_origin(const struct table *table)
{
	return table->runs[0]->origin;
}

const struct plan_record *table_plan(const struct table *table)
{
	return &table->runs[0]->header.plan;
}

const struct workload_record *table_job(const struct table *table)
{
	return &table_plan(table)->job;
}

size_t table_all_rows(const struct table *table)
{
	return table->row_count + table->hidden_rows;
}

bool table_has_several_machines(const struct table *table)
{
	for (size_t i = 0; i < table_all_rows(table); i++)
		if (table->rows[i].host != table->rows[0].host)
			return true;
	return false;
}

const struct row *table_first_row(const struct table *table, size_t system)
{
	const struct row *row = table->rows;

	while (row->system != system)
		row++;
	return row;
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

/* The first measure of a view; with the number of views, the end of them all. */
static size_t first_measure(const struct table *table, size_t view)
{
	size_t measure = MEASURE_METRICS;

	for (size_t i = 0; i < view; i++)
		measure += table->views[i].metric_count;
	return measure;
}

size_t table_measures(const struct table *table)
{
	return first_measure(table, table->view_count);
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
	const struct view *view = table_view_of(table, measure);

	return view ? &view->metrics[measure -
				     first_measure(table, (size_t)(view - table->views))] :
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

	for (size_t i = 0; i < table_measures(table); i++) {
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

	for (size_t i = 0; i < table_measures(table); i++)
		if (table_measure_key(table, i))
			strv_add(&names, table_measure_key(table, i));
	return intern_printable(intern_join(&names, ", "));
}

size_t table_main_measure(const struct table *table)
{
	if (table->block_count && table->blocks->measure >= MEASURE_METRICS)
		return table->blocks->measure;
	if (table->main_view)
		return table_measure_of(table, table->main_view->metrics);
	if (table_measures(table) > MEASURE_METRICS && table->views->shape == VIEW_ROW_PER_TARGET &&
	    measure_direction(table, MEASURE_METRICS) > 0)
		return MEASURE_METRICS;
	return SIZE_MAX;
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

size_t block_measure(const struct block *block)
{
	return block->measure;
}

uint32_t block_disturbances(const struct block *block, const struct sample *sample)
{
	return disturbances_of(sample, block->load->bounds_memory);
}

bool cell_has_job_there(const struct table *table, const struct cell *cell)
{
	return cell->row == cell->job_row ||
	       table->rows[cell->row].target == table->rows[cell->job_row].target;
}

struct conditions line_conditions(const struct line *line)
{
	const struct cell *cell = line->cell;
	struct conditions conditions = row_conditions(line->row);

	conditions.plan = &cell->runs[0]->header.plan;
	conditions.load = &conditions.plan->loads[cell->samples[0]->load];
	conditions.job = plan_record_job(conditions.plan, (size_t)cell->samples[0]->job);
	return conditions;
}

bool cell_is_hidden(const struct table *table, const struct cell *cell)
{
	return cell && cell >= table->cells + table->cell_count;
}

struct series cell_series(const struct cell *cell)
{
	return (struct series){ cell->samples, cell->sample_count };
}

const struct sample *cell_first_sample(const struct cell *cell)
{
	for (size_t i = 0; i < cell->sample_count; i++)
		if (cell->samples[i]->facts.known)
			return cell->samples[i];
	return cell->sample_count ? cell->samples[0] : NULL;
}

const struct sample *cell_first_valid(const struct cell *cell)
{
	for (size_t i = 0; i < cell->sample_count; i++)
		if (!cell->samples[i]->error)
			return cell->samples[i];
	return NULL;
}

bool cell_runs_disagree(const struct cell *cell)
{
	return cell->estimates[MEASURE_TIME].runs_disagree ||
	       cell->estimates[MEASURE_RATIO].runs_disagree;
}

bool cell_misses_until(const struct table *table, const struct cell *cell)
{
	const struct plan_record *plan = &cell->runs[cell->run_count - 1]->header.plan;
	const bool loaded = plan->load_count > 1;
	const size_t measure = leading_metric(&plan->job) ? table->blocks[cell->block].measure :
							    until_measure(&plan->settings, loaded);

	return plan->settings.until > 0 &&
	       !(loaded && block_is_baseline(&table->blocks[cell->block])) &&
	       !(estimate_reach(&cell->estimates[measure]) <= plan->settings.until);
}

struct metric_value cell_metric(const struct cell *cell, const struct metric *metric)
{
	double value;

	if (!cell->posted)
		return series_metric(cell_series(cell), metric);
	value = posted_own_figure(cell->posted, metric->key);
	if (isnan(value))
		value = metric->scale * metric_mean_of(metric->of, cell) /
			(*metric->per ? metric_mean_of(metric->per, cell) : 1);
	return (struct metric_value){ isfinite(value) ? value : NAN, NAN, NAN };
}

bool cell_earns_mark(const struct cell *cell, const struct metric *metric)
{
	return *metric->mark && cell_metric(cell, metric).lowest < metric->least;
}

double metric_mean_of(const char *name, const struct cell *cell)
{
	return cell->posted ? posted_own_figure(cell->posted, name) :
			      series_mean_named(cell_series(cell), name);
}
