/* The order of a report's parts, which is the same in every format for people. */
#include "harness/record/names.h"
#include "harness/report/caveats.h"
#include "harness/report/parts.h"
#include "lib/util/intern.h"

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

static struct section *add_load_section(struct chapter *chapter, const struct group *group)
{
	struct section *section = chapter_add(chapter, "load", group->block->load->name);

	section->detail = group->settings;
	return section;
}

static bool has_news(const struct group *group)
{
	for (size_t i = 0; i < group->line_count; i++)
		if (!group->lines[i].cell->in_thread)
			return true;
	return false;
}

static void add_page(const struct report *report, const struct page *page, struct chapter *chapter,
		     struct strv *legend)
{
	const bool charts = report->medium == MEDIUM_PAGE;

	if (*table_job(page->table)->name)
		chapter->subject = (struct entry){ .term = "Job", .text = job_text(page->table) };
	for (size_t i = 0; charts && i < COUNT_OF(chart_sections); i++)
		chart_sections[i].add(page, chapter_add(chapter, chart_sections[i].anchor,
							chart_sections[i].title));
	for (size_t i = 0; i < page->group_count; i++) {
		const struct group *group = &page->groups[i];
		struct section *section = add_load_section(chapter, group);

		add_main_table(report, page, group, section, legend);
		if (!has_news(group))
			continue;
		add_differences(group, section);
		add_load_parts(group, section, legend);
		add_variants(report, group, section);
		if (!i)
			add_placement(group, section, legend);
		add_waits(report, group, section, legend);
		add_views(report, page, group, section, legend);
		add_monitor_tables(report, group, section, legend);
		if (charts)
			add_flame_graphs(report, page, group, section);
	}
}

static void add_closing(const struct report *report, struct strv *legend, struct document *document)
{
	struct chapter *chapter = document_add(document, NULL);
	struct section *section = chapter_add_evident(chapter, "notes", "Caveats");
	struct entries entries = { 0 };
	AUTO_FREE struct line *news = xcalloc(report->line_count, sizeof(*news));
	size_t count = 0;

	for (size_t i = 0; i < report->line_count; i++)
		if (!report->lines[i].cell->in_thread)
			news[count++] = report->lines[i];
	caveats_explain(news, count, &document->cautions, &entries);
	add_wait_limits(report, &entries);
	section_add_list(section, ITEM_LIST, NOTE_PREFIX, &entries);
	caveats_add_failures(news, count, &entries);
	section_add_list(chapter_add_evident(chapter, "void", "Void samples"), ITEM_LIST, "Void",
			 &entries);
	add_setup(report, chapter_add_evident(chapter, "setup", "Set-up"));
	strv_add(legend, "Differences allow for the number of comparisons in this report.");
	section_add(chapter_add_evident(chapter, "legend", "Legend"), ITEM_HINT,
		    intern_join(legend, " "));
	if (report->medium != MEDIUM_TERMINAL)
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

static void add_byline(const struct report *report, struct strv *byline)
{
	size_t samples = 0;
	size_t disturbed = 0;
	size_t failed = 0;

	for (size_t i = 0; i < report->line_count; i++) {
		const struct line *line = &report->lines[i];
		AUTO_FREE char *engine = engine_text(line->row->kernel);
		const char *kernel =
			intern_printf(text_is(engine, "host") ? "Linux %s%.0s" : "Linux %s in %s",
				      line->row->kernel->release, engine);

		if (*line->row->kernel->engine)
			strv_add_once(byline, kernel);
		samples += line->cell->sample_count;
		disturbed += line->cell->disturbed;
		failed += line->cell->figures.failed;
	}
	if (samples)
		strv_addf(byline, "%zu sample%s", samples, samples == 1 ? "" : "s");
	if (disturbed)
		strv_addf(byline, "%zu of them disturbed", disturbed);
	if (failed)
		strv_addf(byline, "%zu void", failed);
}

struct document document_of_report(const struct report *report)
{
	AUTO_STRV struct strv legend = { 0 };
	struct document document = { 0 };

	if (!report->line_count) {
		strv_add(&document.findings, "There are no samples to report.");
		if (report->summary.gaps)
			entries_add(&document.cautions, "incomplete",
				    intern_printf("%s.", report->summary.gaps));
		return document;
	}
	add_titles(report, &document.titles);
	add_byline(report, &document.byline);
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

struct document document_of_tables(const struct report *report)
{
	const struct page *page =
		report->page_count ? &report->pages[report->page_count - 1] : NULL;
	AUTO_STRV struct strv legend = { 0 };
	struct document document = { 0 };
	struct chapter *chapter = document_add(&document, NULL);

	for (size_t i = 0; page && i < page->group_count; i++)
		add_main_table(report, page, &page->groups[i],
			       add_load_section(chapter, &page->groups[i]), &legend);
	return document;
}
