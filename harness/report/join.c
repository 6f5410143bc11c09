/*
 * Shows the cells of imported tables (posted ones, and 0.61 logs) in the blocks of the table that
 * they match. Nothing is averaged or tested across tables.
 */
#include "harness/report/report.h"

#include <stdlib.h>
#include <string.h>

#include "harness/report/document.h"
#include "harness/report/placeholders.h"
#include "harness/stats/figures.h"
#include "lib/util/text.h"

/* The text without what a mail adds where it breaks a line, or hides a path. */
static const char *unbroken(const char *text)
{
	AUTO_STRV struct strv pieces = { 0 };

	strv_split(&pieces, text, " \t\n\\");
	return placeholders_unnumbered(intern_join(&pieces, ""));
}

/* Returns the settings that follow a job's name in a mail. A short report adds the job's length. */
static const char *posted_settings(const char *details)
{
	const char *text = unbroken(details);
	const char *length = strrchr(text, ';');

	return length && text_ends(text, unbroken(JOB_LENGTH_END)) ?
		       intern_printf("%.*s", (int)(length - text), text) :
		       text;
}

static bool is_same_job(const struct workload_record *posted, const struct table *own)
{
	const char *settings = posted_settings(posted->as_posted);

	return text_is(posted->name, own->job->name) &&
	       (settings == posted_settings(table_job_details(own)) ||
		(own->origin == ORIGIN_RESULTS &&
		 settings == unbroken(typed_settings(own->runs[0], own->job))));
}

static bool has_params(const struct workload_record *job, const struct pairs *params)
{
	for (size_t i = 0; i < params->names.count; i++)
		if (!text_is(params->texts.items[i],
			     pairs_get(&job->params, params->names.items[i])))
			return false;
	return true;
}

/* Among imported tables alone, a parameter that only one of them gives keeps them apart. */
const struct workload_record *table_variant_like(const struct table *own,
						 const struct table *imported)
{
	const struct workload_record *job = imported->job;
	const char *cache =
		imported->runs[0]->posted_count ? imported->runs[0]->posted->cache : NULL;
	const bool measured = own->origin == ORIGIN_RESULTS;

	if (measured && cache && *cache &&
	    !text_is(cache, cache_method_name(own->plan->settings.cache)))
		return NULL;
	for (size_t i = 0; job->params.names.count && i <= own->plan->more_job_count; i++) {
		const struct workload_record *variant = plan_record_job(own->plan, i);

		if (text_is(job->name, variant->name) && has_params(variant, &job->params) &&
		    (measured || has_params(job, &variant->params)))
			return variant;
	}
	return NULL;
}

/*
 * Whether the rows of an imported table (posted, or 0.61 logs) may stand in the blocks of `own`.
 * The tables and logs of 2003 name no settings. They go beside a report's one job, or alone.
 */
static bool table_may_join(const struct summary *summary, const struct table *imported,
			   const struct table *own)
{
	const struct workload_record *job = imported->job;
	size_t measured = 0;

	if (job->params.names.count)
		return table_variant_like(own, imported);
	if (imported->origin == ORIGIN_POSTED && *job->name)
		return is_same_job(job, own);
	for_each(table, summary->tables)
		measured += table->origin == ORIGIN_RESULTS;
	return measured <= 1;
}

static bool block_may_join(const struct block *imported, const struct block *own)
{
	if (!text_is(imported->load->name, own->load->name))
		return false;
	if (imported->load->params.names.count)
		return has_params(own->load, &imported->load->params);
	return !*imported->load->as_posted ||
	       unbroken(imported->load->as_posted) == unbroken(block_details(own));
}

static bool is_shown_as(double figure, const char *posted)
{
	const char *point = posted ? strchr(posted, '.') : NULL;

	if (isnan(figure))
		return !posted || text_is(posted, UNKNOWN_SHOWN);
	return point && fabs(figure - strtod(posted + strspn(posted, "<>"), NULL)) <=
				0.5001 * pow(10, -(double)strlen(point + 1));
}

static bool was_posted_as(const struct cell *cell, const struct posted_row *posted)
{
	return !cell->posted && cell->succeeded == posted->runs &&
	       (cell->succeeded || text_is(cell->row->name, posted->label) ||
		text_is(cell->row->kernel->label, posted->label)) &&
	       is_shown_as(cell_value(cell, MEASURE_TIME), posted->cells[POSTED_TIME]) &&
	       (!posted->cells[POSTED_CPU] ||
		is_shown_as(figure_cpu_pct(cell), posted->cells[POSTED_CPU])) &&
	       (block_is_baseline(cell->block) ||
		is_shown_as(cell_value(cell, MEASURE_RATIO), posted->cells[POSTED_RATIO]));
}

/* Where the samples behind a row of the thread are at hand, their cell takes its place. */
static void find_thread_rows(const char *thread, struct cells *cells)
{
	const struct cells all = *cells;

	cells->count = 0;
	for_each(cell, all) {
		struct cell *twin = NULL;

		cell->in_thread = cell->posted && cell->runs[0]->file == thread;
		/* Rows may have equal figures, so one that has no twin yet goes first. */
		for (size_t i = cells->count; cell->in_thread && i-- > 0;)
			if (was_posted_as(cells->items[i], cell->posted) &&
			    (!twin || !cells->items[i]->in_thread))
				twin = cells->items[i];
		if (twin)
			twin->in_thread = true;
		else
			cells->items[cells->count++] = cell;
	}
}

static struct block *block_showing(struct table *host, const struct cell *cell)
{
	for_each(block, host->shown_blocks)
		if (block == cell->block ||
		    (block->table != cell->table && block_may_join(cell->block, block)))
			return block;
	return LIST_ADD(host->shown_blocks, cell->block);
}

static void add_table(struct report *report, struct table *table)
{
	struct table *host = table;

	for_each(other, report->tables)
		if (host == table && table->origin != ORIGIN_RESULTS &&
		    table_may_join(&report->summary, table, other))
			host = other;
	if (host == table)
		LIST_ADD(report->tables, table);
	table->host = host;
	host->mixed = host != table;
	for_each(cell, table->cells) {
		struct block *block = block_showing(host, cell);

		LIST_ADD(block->shown, cell);
	}
}

/* A posted cell names its mail if the table shows several. */
static void mark_origins(const struct table *table)
{
	AUTO_MAP struct map mails = { 0 };

	for_each(block, table->shown_blocks)
		for_each(cell, block->shown)
			if (cell->posted)
				map_add(&mails, cell->row->machine->source);
	for_each(block, table->shown_blocks)
		for_each(cell, block->shown)
			if (cell->posted)
				cell->origin = map_count(&mails) > 1 ?
						       intern_printf("posted in %s",
								     cell->row->machine->source) :
						       "posted";
			else if (table->mixed && cell->table->origin == ORIGIN_LOGS)
				cell->origin = "0.61 log";
}

void report_join(struct report *report)
{
	const char *thread = report->request->reply_to;

	for (int imported = 0; imported <= 1; imported++)
		for_each(table, report->summary.tables)
			if ((table->origin != ORIGIN_RESULTS) == imported)
				add_table(report, table);
	for_each(table, report->tables) {
		for (size_t i = 0; thread && i < table->shown_blocks.count; i++)
			find_thread_rows(text_intern_taken(text_utf8(thread)),
					 &table->shown_blocks.items[i]->shown);
		mark_origins(table);
	}
}
