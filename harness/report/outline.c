/* The order of a report's parts, which is the same in every format for people. */
#include <string.h>

#include "harness/report/caveats.h"
#include "harness/report/columns.h"
#include "harness/report/parts.h"
#include "harness/target/ageing.h"
#include "kernels/jobs.h"
#include "lib/util/text.h"
#include "loads/loads.h"

static bool has_new_cells(const struct block *block)
{
	for_each(cell, block->shown)
		if (!cell->in_thread)
			return true;
	return false;
}

/* What follows a load's main table. */
static void add_further_tables(const struct report *report, const struct block *block,
			       struct section *section)
{
	add_variants(report, block, section);
	if (!report->brief || block->measure < MEASURE_METRICS)
		add_views(report, block, section);
	if (report->brief)
		return;
	add_waits(block, section);
	add_load_parts(block, section);
	if (block == block->table->host->shown_blocks.items[0])
		add_placement(block, section);
	add_monitor_tables(report, block, section);
}

static const char *letters_legend(const struct table *table)
{
	const size_t measure = table->shown_blocks.items[0]->measure;

	return intern_printf("Allowing for all comparisons, rows that share a letter cannot be "
			     "told apart in %s.",
			     measure >= MEASURE_METRICS ?
				     measure_title(table->shown.items[0], measure) :
			     table_load_count(table) ? "Ratio (no_load: in Time)" :
						       "Time");
}

static void add_chapter(const struct report *report, const struct table *table,
			struct chapter *chapter, struct strv *legend)
{
	const char *job = job_text(table);
	bool lettered = false;

	/* Jobs that differ in more than their parameters are named by all their settings. */
	if (report->brief && table->name != job)
		job = job_summary(table);
	if (*table->job->name)
		chapter->subject = intern_printf("Job: %s", job);
	if (report->medium == MEDIUM_PAGE)
		add_charts(table, chapter);
	else
		add_matrix(table, chapter_add_evident(chapter, "overview", "Overview"));
	for_each(block, table->shown_blocks) {
		struct section *section = chapter_add(chapter, "load", block->load->name);

		if (!report->brief || !text_is(block->name, block->load->name))
			section->detail = block->settings;
		add_main_table(report, block, section);
		lettered = lettered || section->items->table.lettered;
		add_goal(block, section);
		if (has_new_cells(block))
			add_further_tables(report, block, section);
		for_each(text, section->legend)
			strv_add_once(legend, text);
	}
	if (lettered)
		strv_add_once(legend, letters_legend(table));
}

/* Explains the varied parameters of jobs, loads and ageing. Those of the kernel are known. */
static void describe_varied(const struct table *table, struct strv *legend)
{
	for_each(key, table->plan->varied_keys) {
		const char *owner = text_before(key, ".");
		const struct job *job = job_find(owner);
		const struct load *load = load_find(owner);
		const struct workload *work = job ? &job->work : load ? &load->work : NULL;
		const struct field *row = text_is(key, KEY_AGE) ? ageing_params : NULL;

		if (work && key[strlen(owner)])
			row = field_find(work->params, work->param_count, key + strlen(owner) + 1,
					 NULL);
		if (row)
			strv_add_once(legend, intern_printf("%s: %s.", row->name, row->help));
	}
}

/* What the jobs and loads do, in a sentence each, with the settings that a plan's name hides. */
static void describe_work(const struct report *report, struct strv *legend)
{
	AUTO_MAP struct map seen = { 0 };

	for_each(cell, report->cells) {
		const struct run *run = cell->runs[0];
		const struct job *job = job_find(cell->table->job->name);
		const struct settings *settings = &cell->table->plan->settings;
		AUTO_STRV struct strv names = { 0 };

		if (settings->clock == CLOCK_VIRTUAL)
			strv_add_once(legend, "In virtual time, UML (User-Mode Linux) counts idle "
					      "time without waiting for it.");
		if (settings->clock == CLOCK_VIRTUAL && settings->cpu_speed != 1)
			strv_add_once(legend, "CPU xN scales its speed.");
		if (job && map_add(&seen, job->work.name))
			strv_addf(legend, "The job %s%s%s.",
				  report->tables.count > 1 ? job->work.name : "",
				  report->tables.count > 1 ? " " : "", job->work.summary);
		strv_split(&names, cell->block->load->name, "+");
		for (size_t i = 0; i < names.count && !text_is(names.items[i], BASELINE_LOAD);
		     i++) {
			const struct load *load = load_find(names.items[i]);

			if (load && map_add(&seen, names.items[i]))
				strv_addf(legend, "%s%s %s.", names.items[i],
					  report->brief && *run->header.shipped_plan ?
						  typed_settings(run, cell->block->load) :
						  "",
					  load->work.summary);
		}
	}
}

static void add_closing(const struct report *report, struct strv *legend, struct document *document)
{
	struct chapter *chapter = document_add(document, NULL);
	struct entries entries = { 0 };
	AUTO_LIST struct cells new_cells = { 0 };

	for_each(cell, report->cells)
		if (!cell->in_thread)
			LIST_ADD(new_cells, cell);
	caveats_explain(new_cells, report->brief, &document->cautions, &entries);
	if (!report->brief)
		add_wait_limits(report, &entries);
	section_add_list(chapter_add_evident(chapter, "notes", "Caveats"), ITEM_LIST, NOTE_PREFIX,
			 &entries);
	add_failed_samples(new_cells, report->brief,
			   chapter_add_evident(chapter, "failed", "Failed samples"));
	if (!report->brief) {
		add_setup(report, chapter_add_evident(chapter, "setup", "Set-up"));
		strv_add(legend, "Differences allow for the number of comparisons in this report.");
	}
	describe_work(report, legend);
	for_each(table, report->tables)
		describe_varied(table, legend);
	section_add(chapter_add_evident(chapter, "legend", "Legend"), ITEM_HINT,
		    intern_join(legend, " "));
	add_commands(&report->summary, report->brief,
		     chapter_add(chapter, "repeat", "To repeat it"));
}

/* The cell's title, without what was varied. */
static const char *base_title(const struct cell *cell)
{
	if (!*row_varied(cell->row) || cell->row->given_name)
		return cell->title;
	return *cell->row->base_name ? cell->row->base_name : cell->row->target_name;
}

/* "compile on ext4 and xfs", and shorter ones. */
static void add_titles(const struct report *report, struct strv *titles)
{
	AUTO_MAP struct map seen = { 0 };
	AUTO_STRV struct strv jobs = { 0 };
	AUTO_STRV struct strv rows = { 0 };
	AUTO_STRV struct strv types = { 0 };
	AUTO_STRV struct strv keys = { 0 };
	const char *what;
	const char *where;
	const char *counted;

	for_each(table, report->tables) {
		if (*table->job->name)
			strv_add_once(&jobs, table->job->name);
		for_each(cell, table->series) {
			if (row_is_other(cell->row) || !map_add(&seen, base_title(cell)))
				continue;
			strv_add(&rows, base_title(cell));
			strv_add_once(&types, cell->row->target->type);
		}
		for_each(key, table->plan->varied_keys)
			strv_add_once(&keys, key);
	}
	what = intern_join(&jobs, ", ");
	where = intern_prose(&rows);
	counted = intern_printf("%zu configuration%s", rows.count, rows.count == 1 ? "" : "s");
	if (rows.count && keys.count)
		strv_addf(titles, "%s on %s, by %s", what, where, intern_prose(&keys));
	if (rows.count)
		strv_addf(titles, "%s%s%s", what, *what ? " on " : "", where);
	if (*what && types.count && !strv_has(&types, ""))
		strv_addf(titles, "%s on %s of %s", what, counted, intern_prose(&types));
	strv_addf(titles, "%s%s%s", what, *what ? " on " : "", counted);
	strv_add(titles, counted);
}

struct document document_of_report(const struct report *report)
{
	AUTO_STRV struct strv legend = { 0 };
	struct document document = { 0 };

	if (!report->cells.count) {
		strv_add(&document.findings, "There are no samples to report.");
		if (report->summary.gaps)
			entries_add(&document.cautions, "incomplete",
				    intern_printf("%s.", report->summary.gaps));
		return document;
	}
	add_titles(report, &document.titles);
	document.byline = setup_summary(report->cells);
	add_filesystem_failures(report, &document);
	add_findings(report, &document.findings);
	for_each(table, report->tables) {
		add_chapter(report, table,
			    document_add(&document, *table->name ? table->name : "posted"),
			    &legend);
	}
	add_closing(report, &legend, &document);
	return document;
}
