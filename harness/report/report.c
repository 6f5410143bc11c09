#include "harness/report/report.h"

#include <stdlib.h>
#include <string.h>

#include "harness/report/document.h"
#include "lib/util/text.h"

const char *cell_kernel_name(const struct cell *cell)
{
	return cell->table->all_rows.count > 1 || cell->row->given_name ||
			       *cell->row->kernel->heading ?
		       cell->row->name :
		       cell->row->kernel->label;
}

size_t table_load_count(const struct table *table)
{
	size_t count = 0;

	for_each(block, table->shown_blocks)
		count += !block_is_baseline(block);
	return count;
}

const char *job_text(const struct table *table)
{
	const char *details = table_job_details(table);

	return intern_printf("%s%s%s", table->job->name, *details && *details != ';' ? " " : "",
			     details);
}

const char *typed_settings(const struct run *run, const struct workload_record *workload)
{
	const char *command = intern_join(&run->header.command, " ");
	AUTO_STRV struct strv typed = { 0 };

	for (size_t i = 0; i < workload->params.names.count; i++) {
		const char *name = workload->params.names.items[i];
		const char *key = intern_printf("%s.%s", workload->name, name);

		if (!strv_has(&run->header.plan.varied_keys, key) &&
		    *workload->params.texts.items[i] &&
		    (text_is(name, "command") || strstr(command, intern_printf("%s=", key))))
			strv_addf(&typed, "%s=%s", name, workload->params.texts.items[i]);
	}
	return typed.count ? intern_printf(" (%s)", intern_join(&typed, ", ")) : "";
}

const char *job_summary(const struct table *table)
{
	const char *job =
		intern_printf("%s%s", table->job->name, typed_settings(table->runs[0], table->job));
	struct range seconds = EMPTY_RANGE;
	const char *low;
	const char *high;

	for_each(cell, table->all_cells)
		if (text_is(cell->block->load->name, BASELINE_LOAD))
			range_add(&seconds, cell_value(cell, MEASURE_TIME));
	low = figure_shown(seconds.low, 2, 0);
	high = figure_shown(seconds.high, 2, 0);
	if (table->origin != ORIGIN_RESULTS || isnan(seconds.low))
		return job_text(table);
	return intern_printf("%s; %s%s%s" JOB_LENGTH_END, job, low, low == high ? "" : " to ",
			     low == high ? "" : high);
}

static bool is_of_kernel(const struct cell *cell)
{
	const struct row *row = cell->row;

	if (!cell->sample_count)
		return cell->of_kernel;
	/* A loop over filesystems gives each run a label, but they have one kernel. */
	for_each(other, cell->table->all_rows)
		if (!text_is(other->kernel->build, row->kernel->build) ||
		    !text_is(other->kernel->release, row->kernel->release) ||
		    (other->system != row->system && !row_is_other(other) &&
		     text_is(other->target_name, row->target_name)))
			return true;
	return cell->table->origin == ORIGIN_LOGS;
}

/* Whether the user gave the row a label that no row of another filesystem or kernel has. */
static bool has_unique_label(const struct table *table, const struct row *row)
{
	for_each(other, table->all_rows)
		if (other != row && !row_is_other(other) &&
		    text_is(other->kernel->label, row->kernel->label))
			return false;
	return table->origin == ORIGIN_RESULTS && table->kernels_differ &&
	       !text_is(row->kernel->label, row->kernel->release) && !row->given_name &&
	       !row->given_target_name && !row_is_other(row);
}

/* Beside the variants of a job, an imported row says which one it is like. */
static const char *title_of(const struct cell *cell, bool of_kernels)
{
	const struct workload_record *like =
		cell->sample_count ? NULL : table_variant_like(cell->table->host, cell->table);
	const char *pair = like && strchr(like->varied, '.') ? strchr(like->varied, '.') + 1 : "";
	const char *title = has_unique_label(cell->table, cell->row) ? cell->row->kernel->label :
			    of_kernels				     ? cell_kernel_name(cell) :
								       cell->row->name;

	return strstr(title, pair) ? title : intern_printf("%s %s", title, pair);
}

static void name_cells(const struct report *report, struct table *table)
{
	AUTO_MAP struct map numbers = { 0 };

	bool of_kernels = false;
	bool of_variants = table->plan->varied_keys.count;

	for_each(cell, table->shown) {
		of_kernels = of_kernels || is_of_kernel(cell);
		of_variants = of_variants && (!*row_varied(cell->row) || !*cell->row->base_name);
	}
	table->rows_title = of_kernels ? "Kernel" : of_variants ? "Setting" : "Filesystem";
	for_each(cell, table->shown) {
		cell->series = map_number(&numbers, &cell->row, sizeof(struct row *));
		if (cell->series == table->series.count)
			LIST_ADD(table->series, cell);
		cell->title = intern_printf(
			"%s%s", title_of(cell, of_kernels),
			report->request->reply_to && !cell->in_thread ? NEW_ROW_MARK : "");

		cell->label = *cell->origin && table->mixed ?
				      intern_printf("%s (%s)", cell->title, cell->origin) :
				      cell->title;
	}
}

/* Of a row's several baselines, the first that a load is set against is shown. */
static void add_baseline(struct cells *shown, struct cell *cell)
{
	for (size_t i = 0; i < shown->count; i++) {
		const struct cell *other = shown->items[i];

		if (other->row != cell->row || other->block == cell->block)
			continue;
		if (!*other->block->baseline_for && *cell->block->baseline_for)
			shown->items[i] = cell;
		return;
	}
	LIST_ADD(*shown, cell);
}

/*
 * The short form has one block with no load, even where separate runs each brought their own, and
 * it has no row for the other disk.
 */
static void shorten_baselines(struct blocks *blocks, bool keeps_other)
{
	AUTO_LIST struct blocks all = *blocks;
	struct block *first = NULL;

	*blocks = (struct blocks){ 0 };
	for_each(block, all) {
		if (!text_is(block->load->name, BASELINE_LOAD)) {
			LIST_ADD(*blocks, block);
			continue;
		}
		AUTO_LIST struct cells cells = block->shown;

		block->shown = (struct cells){ 0 };
		if (!first)
			first = LIST_ADD(*blocks, block);
		for_each(cell, cells)
			if (!row_is_other(cell->row) || keeps_other || !first->shown.count)
				add_baseline(&first->shown, cell);
	}
}

static const char *name_of_table(const struct report *report, const struct table *table)
{
	const struct workload_record *job = table->job;
	AUTO_STRV struct strv differing = { 0 };

	for_each(other, report->tables) {
		AUTO_STRV struct strv lines = { 0 };

		if (other == table || !text_is(other->job->name, job->name))
			continue;
		pairs_diff("", &job->params, &other->job->params, &lines);
		if (!lines.count)
			return job_text(table);
		for (size_t i = 0; i < job->params.names.count; i++) {
			const char *name = job->params.names.items[i];
			const char *pair = intern_printf("%s=%s", name, job->params.texts.items[i]);

			if (!text_is(job->params.texts.items[i],
				     pairs_get(&other->job->params, name)))
				strv_add_once(&differing, pair);
		}
	}
	return differing.count ?
		       intern_printf("%s (%s)", job->name, intern_join(&differing, ", ")) :
		       job->name;
}

void report_lay_out(struct report *report)
{
	for_each(table, report->summary.tables) {
		table_name_rows(table);
		for_each(cell, table->cells)
			LIST_ADD(report->cells, cell);
	}
	report_join(report);
	for_each(table, report->tables) {
		table->name = name_of_table(report, table);
		if (report->brief)
			shorten_baselines(&table->shown_blocks, report->request->rows.count);
		for_each(block, table->shown_blocks) {
			const char *details = block_details(block);

			block->name = block_name_among(block, table->shown_blocks);
			block->settings = *details ? intern_printf("(%s)", details) : NULL;
			block->own.items = block->shown.items;
			for_each(cell, block->shown) {
				block->own.count += cell->table == block->table;
				LIST_ADD(table->shown, cell);
			}
		}
		name_cells(report, table);
	}
}

void report_free(struct report *report)
{
	free(report->tables.items);
	free(report->cells.items);
	strv_free(&report->columns.listed);
	strv_free(&report->columns.added);
	strv_free(&report->columns.removed);
	summary_free(&report->summary);
}
