/* The order of a report's parts, which is the same in every format for people. */
#include "harness/report/caveats.h"
#include "harness/report/columns.h"
#include "harness/report/goal.h"
#include "harness/report/parts.h"
#include "kernels/jobs.h"
#include "lib/util/intern.h"
#include "loads/loads.h"

static const struct {
	const char *anchor;
	const char *title;
	void (*add)(const struct page *page, struct section *section);
} chart_sections[] = {
	{ "overview", "Overview", add_heat_map },
	{ "ratios", "Each sample", add_ratios },
	{ "tradeoff", "Job against load", add_tradeoffs },
	{ "causes", "What the job waited for", add_breakdowns },
};

static bool has_news(const struct group *group)
{
	for (size_t i = 0; i < group->line_count; i++)
		if (!group->lines[i].cell->in_thread)
			return true;
	return false;
}

/* What follows a load's main table. */
static void add_further_tables(const struct report *report, const struct page *page,
			       const struct group *group, struct section *section,
			       struct strv *legend)
{
	add_variants(report, group, section);
	if (!report->brief || block_measure(group->block) < MEASURE_METRICS)
		add_views(report, page, group, section, legend);
	if (report->brief)
		return;
	add_waits(group, section, legend);
	add_load_parts(group, section, legend);
	if (group == page->groups)
		add_placement(group, section, legend);
	add_monitor_tables(report, group, section, legend);
}

static const char *letters_legend(const struct page *page)
{
	const size_t measure = block_measure(page->groups->block);

	return intern_printf("Rows that share a letter cannot be told apart in %s.",
			     measure >= MEASURE_METRICS ? measure_title(page->lines[0], measure) :
			     page_load_count(page)	? "Ratio (no_load: in Time)" :
							  "Time");
}

static void add_page(const struct report *report, const struct page *page, struct chapter *chapter,
		     struct strv *legend)
{
	const char *job = job_text(page->table);
	bool lettered = false;

	/* Jobs that differ in more than their parameters are named by all their settings. */
	if (report->brief && page->name != job)
		job = job_summary(page->table);
	if (*table_job(page->table)->name)
		chapter->subject = (struct entry){ .term = "Job", .text = job };
	for (size_t i = 0; report->medium == MEDIUM_PAGE && i < COUNT_OF(chart_sections); i++)
		chart_sections[i].add(page, chapter_add(chapter, chart_sections[i].anchor,
							chart_sections[i].title));
	if (report->medium != MEDIUM_PAGE)
		add_matrix(page, chapter_add_evident(chapter, "overview", "Overview"));
	for (size_t i = 0; i < page->group_count; i++) {
		const struct group *group = &page->groups[i];
		struct section *section = chapter_add(chapter, "load", group->block->load->name);

		if (!report->brief || !text_is(group->name, group->block->load->name))
			section->detail = group->settings;
		add_main_table(report, page, group, section, legend);
		lettered = lettered || section->items->table.lettered;
		add_goal(group, section);
		if (has_news(group))
			add_further_tables(report, page, group, section, legend);
	}
	if (lettered)
		strv_add_once(legend, letters_legend(page));
}

/* What the jobs and loads do, in a sentence each, with the settings that a plan's name hides. */
static void describe_work(const struct report *report, struct strv *legend)
{
	AUTO_MAP struct map seen = { 0 };

	for (const struct line *line = report->lines; line < report->lines + report->line_count;
	     line++) {
		const struct run *run = line->cell->runs[0];
		const struct job *job = job_find(table_job(line->table)->name);
		AUTO_STRV struct strv names = { 0 };

		if (table_plan(line->table)->settings.clock == CLOCK_VIRTUAL)
			strv_add_once(legend,
				      "Virtual time is the CPU time of UML (User-Mode Linux) "
				      "plus its computed waits.");
		if (job && map_add(&seen, job->work.name))
			strv_addf(legend, "The job %s%s%s.",
				  report->page_count > 1 ? job->work.name : "",
				  report->page_count > 1 ? " " : "", job->work.summary);
		strv_split(&names, line->block->load->name, "+");
		for (size_t i = 0; i < names.count && !text_is(names.items[i], BASELINE_LOAD);
		     i++) {
			const struct load *load = load_find(names.items[i]);

			if (load && map_add(&seen, names.items[i]))
				strv_addf(legend, "%s%s %s.", names.items[i],
					  report->brief && *run->header.shipped_plan ?
						  typed_settings(run, line->block->load) :
						  "",
					  load->work.summary);
		}
	}
}

static void add_closing(const struct report *report, struct strv *legend, struct document *document)
{
	struct chapter *chapter = document_add(document, NULL);
	struct entries entries = { 0 };
	AUTO_FREE struct line *news = xcalloc(report->line_count, sizeof(*news));
	size_t count = 0;

	for (size_t i = 0; i < report->line_count; i++)
		if (!report->lines[i].cell->in_thread)
			news[count++] = report->lines[i];
	if (report->brief) {
		caveats_explain_briefly(news, count, &document->cautions, &entries);
	} else {
		caveats_explain(news, count, &document->cautions, &entries);
		add_wait_limits(report, &entries);
	}
	section_add_list(chapter_add_evident(chapter, "notes", "Caveats"), ITEM_LIST, NOTE_PREFIX,
			 &entries);
	caveats_add_failures(news, count, report->brief, &entries);
	section_add_list(chapter_add_evident(chapter, "failed", "Failed samples"), ITEM_LIST,
			 "Failed", &entries);
	if (!report->brief) {
		add_setup(report, chapter_add_evident(chapter, "setup", "Set-up"));
		strv_add(legend, "Differences allow for the number of comparisons in this report.");
	}
	describe_work(report, legend);
	section_add(chapter_add_evident(chapter, "legend", "Legend"), ITEM_HINT,
		    intern_join(legend, " "));
	add_commands(report, chapter_add(chapter, "repeat", "To repeat it"));
}

/* The line's title, without what was varied. */
static const char *base_title(const struct line *line)
{
	if (!*row_varied(line->row) || line->row->given_name)
		return line->title;
	return *line->row->base_name ? line->row->base_name : line->row->target_name;
}

/* "compile on ext4 and xfs", and shorter ones. */
static void add_titles(const struct report *report, struct strv *titles)
{
	AUTO_MAP struct map seen = { 0 };
	AUTO_STRV struct strv jobs = { 0 };
	AUTO_STRV struct strv rows = { 0 };
	AUTO_STRV struct strv keys = { 0 };
	const char *what = NULL;
	const char *where = NULL;
	const char *counted = NULL;

	for (size_t i = 0; i < report->page_count; i++) {
		const struct page *page = &report->pages[i];

		if (*table_job(page->table)->name)
			strv_add_once(&jobs, table_job(page->table)->name);
		for (size_t k = 0; k < page->series_count; k++)
			if (!row_is_other(page->series[k]->row) &&
			    map_add(&seen, base_title(page->series[k])))
				strv_add(&rows, base_title(page->series[k]));
		for (size_t k = 0; k < table_plan(page->table)->varied_keys.count; k++)
			strv_add_once(&keys, table_plan(page->table)->varied_keys.items[k]);
	}
	what = intern_join(&jobs, ", ");
	where = intern_prose(&rows);
	counted = intern_printf("%zu configuration%s", rows.count, rows.count == 1 ? "" : "s");
	if (rows.count && keys.count)
		strv_addf(titles, "%s on %s, by %s", what, where, intern_prose(&keys));
	if (rows.count)
		strv_addf(titles, "%s%s%s", what, *what ? " on " : "", where);
	strv_addf(titles, "%s%s%s", what, *what ? " on " : "", counted);
	strv_add(titles, counted);
}

struct document document_of_report(const struct report *report)
{
	AUTO_STRV struct strv legend = { 0 };
	struct document document = { 0 };
	const char *setup = NULL;

	if (!report->line_count) {
		strv_add(&document.findings, "There are no samples to report.");
		if (report->summary.gaps)
			entries_add(&document.cautions, "incomplete",
				    intern_printf("%s.", report->summary.gaps));
		return document;
	}
	add_titles(report, &document.titles);
	setup = setup_summary(report->lines, report->line_count);
	if (*setup)
		strv_add(&document.byline, setup);
	add_filesystem_failures(report, &document);
	add_findings(report, &document.findings);
	for (size_t i = 0; i < report->page_count; i++) {
		const struct page *page = &report->pages[i];

		add_page(report, page, document_add(&document, *page->name ? page->name : "posted"),
			 &legend);
	}
	add_closing(report, &legend, &document);
	return document;
}
