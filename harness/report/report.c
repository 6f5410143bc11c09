#include "harness/report/report.h"

#include <stdlib.h>
#include <string.h>

#include "harness/report/document.h"
#include "lib/util/intern.h"

#define JOB_LENGTH_END " s with no load"

const char *line_kernel_name(const struct line *line)
{
	return table_all_rows(line->table) > 1 || line->row->given_name ||
			       *line->row->kernel->heading ?
		       line->row->name :
		       line->row->kernel->label;
}

const char *line_rate_unit(const struct line *line)
{
	return line->block->rate_unit;
}

bool line_has_outlier(const struct line *line, const struct sample *sample)
{
	for (size_t i = 0; i < line->cell->figures.outliers; i++)
		if (line->cell->outliers[i].sample == sample)
			return true;
	return false;
}

uint32_t line_disturbed(const struct line *line)
{
	const uint32_t harmless = 1U << DISTURBED_BY_WARNING | 1U << DISTURBED_BY_BUSY_HOST;

	return line->cell->disturbances & ~harmless ? line->cell->disturbed : 0;
}

size_t page_load_count(const struct page *page)
{
	size_t count = 0;

	for (size_t i = 0; i < page->group_count; i++)
		count += !block_is_baseline(page->groups[i].block);
	return count;
}

size_t group_span(const struct group *group, size_t first)
{
	size_t end = first;

	while (end < group->line_count && group->lines[end].table == group->lines[first].table)
		end++;
	return end - first;
}

const char *job_text(const struct table *table)
{
	const char *details = table_job_details(table);

	return intern_printf("%s%s%s", table_job(table)->name,
			     *details && *details != ';' ? " " : "", details);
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
	const char *job = intern_printf("%s%s", table_job(table)->name,
					typed_settings(table->runs[0], table_job(table)));
	struct extent seconds = extent_empty();
	const char *low = NULL;
	const char *high = NULL;

	for (size_t i = 0; i < table->cell_count + table->hidden_cells; i++)
		if (text_is(table->blocks[table->cells[i].block].load->name, BASELINE_LOAD))
			extent_add(&seconds, table->cells[i].figures.time_s);
	low = figure_shown(seconds.low, 2, 0);
	high = figure_shown(seconds.high, 2, 0);
	if (table_origin(table) != ORIGIN_RESULTS || isnan(seconds.low))
		return job_text(table);
	return intern_printf("%s; %s%s%s" JOB_LENGTH_END, job, low, low == high ? "" : " to ",
			     low == high ? "" : high);
}

/* The text without what a mail adds where it breaks a line. */
static const char *unbroken(const char *text)
{
	AUTO_STRV struct strv pieces = { 0 };

	strv_split(&pieces, text, " \t\n\\");
	return intern_join(&pieces, "");
}

/* Of what follows a job's name in a mail, the settings. A short report adds the job's length. */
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

	return text_is(posted->name, table_job(own)->name) &&
	       (settings == posted_settings(table_job_details(own)) ||
		(table_origin(own) == ORIGIN_RESULTS &&
		 settings == unbroken(typed_settings(own->runs[0], table_job(own)))));
}

static bool has_params(const struct workload_record *job, const struct pairs *params)
{
	for (size_t i = 0; i < params->names.count; i++)
		if (!text_is(params->texts.items[i],
			     pairs_get(&job->params, params->names.items[i])))
			return false;
	return true;
}

/*
 * The variant of the job of `own` that has all the parameters that `imported` gives; or NULL.
 * Among rows from elsewhere alone, a parameter that only one of them gives keeps them apart.
 */
static const struct workload_record *table_variant_like(const struct table *own,
							const struct table *imported)
{
	const struct workload_record *job = table_job(imported);
	const char *cache =
		imported->runs[0]->posted_count ? imported->runs[0]->posted->cache : NULL;
	const bool measured = table_origin(own) == ORIGIN_RESULTS;

	if (measured && cache && *cache &&
	    !text_is(cache, cache_method_name(table_plan(own)->settings.cache)))
		return NULL;
	for (size_t i = 0; job->params.names.count && i <= table_plan(own)->more_job_count; i++) {
		const struct workload_record *variant = plan_record_job(table_plan(own), i);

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
	const struct workload_record *job = table_job(imported);
	size_t measured = 0;

	if (job->params.names.count)
		return table_variant_like(own, imported);
	if (table_origin(imported) == ORIGIN_POSTED && *job->name)
		return is_same_job(job, own);
	for (size_t i = 0; i < summary->table_count; i++)
		measured += table_origin(&summary->tables[i]) == ORIGIN_RESULTS;
	return measured <= 1;
}

static bool block_may_join(const struct block *imported, const struct block *own)
{
	if (imported->load->params.names.count)
		return text_is(imported->load->name, own->load->name) &&
		       has_params(own->load, &imported->load->params);
	return text_is(imported->load->name, own->load->name) &&
	       (!*imported->load->as_posted ||
		unbroken(imported->load->as_posted) == unbroken(block_details(own)));
}

static struct group *group_for(struct page *page, const struct line *line)
{
	struct group *group;

	for (size_t i = 0; i < page->group_count; i++) {
		group = &page->groups[i];
		if (group->block == line->block || (group->lines[0].table != line->table &&
						    block_may_join(line->block, group->block)))
			return group;
	}
	group = ARRAY_PUSH(page->groups, page->group_count);
	group->block = line->block;
	return group;
}

static struct page *page_for(struct report *report, const struct table *table)
{
	struct page *page;

	for (size_t i = 0; i < report->page_count; i++) {
		page = &report->pages[i];
		if (page->table == table ||
		    (table_origin(table) != ORIGIN_RESULTS &&
		     table_may_join(&report->summary, table, page->table))) {
			page->mixed |= page->table != table;
			return page;
		}
	}
	page = ARRAY_PUSH(report->pages, report->page_count);
	page->table = table;
	return page;
}

static void add_lines(struct report *report, bool imported)
{
	struct page *page = NULL;

	for (size_t i = 0; i < report->line_count; i++) {
		const struct line *line = &report->lines[i];
		struct group *group;

		if ((table_origin(line->table) != ORIGIN_RESULTS) != imported)
			continue;
		if (!page || line->table != line[-1].table)
			page = page_for(report, line->table);
		group = group_for(page, line);
		*ARRAY_PUSH(group->lines, group->line_count) = *line;
	}
}

static bool is_shown_as(double figure, const char *posted)
{
	const char *point = posted ? strchr(posted, '.') : NULL;

	if (isnan(figure))
		return !posted || text_is(posted, UNKNOWN_SHOWN);
	return point && fabs(figure - strtod(posted + strspn(posted, "<>"), NULL)) <=
				0.5001 * pow(10, -(double)strlen(point + 1));
}

static bool was_posted_as(const struct line *line, const struct line *old)
{
	const struct figures *figures = &line->cell->figures;
	const struct posted_row *posted = old->cell->posted;

	return !line->cell->posted && figures->runs == posted->runs &&
	       (figures->runs || text_is(line->row->name, posted->label) ||
		text_is(line->row->kernel->label, posted->label)) &&
	       is_shown_as(figures->time_s, posted->cells[POSTED_TIME]) &&
	       (!posted->cells[POSTED_CPU] ||
		is_shown_as(figures->cpu_pct, posted->cells[POSTED_CPU])) &&
	       (block_is_baseline(line->block) ||
		is_shown_as(figures->ratio, posted->cells[POSTED_RATIO]));
}

static void mark_in_thread(const struct line *line)
{
	line->table->cells[line->cell - line->table->cells].in_thread = true;
}

/* Where the samples behind a row of the thread are at hand, their cell takes its place. */
static void find_thread_rows(const struct report *report, struct group *group)
{
	const char *thread = text_intern_taken(text_utf8(report->request->reply_to));
	size_t kept = 0;

	for (size_t i = 0; i < group->line_count; i++) {
		const struct line line = group->lines[i];
		size_t twin = kept;

		if (!line.cell->posted || line.cell->runs[0]->file != thread) {
			group->lines[kept++] = line;
			continue;
		}
		/* Rows may have equal figures, so one that has no twin yet goes first. */
		for (size_t k = kept; k-- > 0;)
			if (was_posted_as(&group->lines[k], &line) &&
			    (twin == kept || !group->lines[k].cell->in_thread))
				twin = k;
		if (twin == kept)
			group->lines[kept++] = line;
		mark_in_thread(&line);
		mark_in_thread(&group->lines[twin]);
	}
	group->line_count = kept;
}

static bool is_of_kernel(const struct line *line)
{
	if (line->cell->posted)
		return !line->cell->posted->of_filesystem;
	/* A loop over filesystems gives each run a label, but they have one kernel. */
	for (size_t i = 0; line->table->kernels_differ && i < table_all_rows(line->table); i++) {
		const struct row *other = &line->table->rows[i];

		if (!text_is(other->kernel->build, line->row->kernel->build) ||
		    !text_is(other->kernel->release, line->row->kernel->release) ||
		    (other->system != line->row->system && !row_is_other(other) &&
		     text_is(other->target_name, line->row->target_name)))
			return true;
	}
	return table_origin(line->table) == ORIGIN_LOGS;
}

static const char *origin_of(const struct page *page, const struct line *line, bool several_mails)
{
	if (!line->cell->posted)
		return page->mixed && table_origin(line->table) == ORIGIN_LOGS ? "0.61 log" : "";
	return several_mails ? intern_printf("posted in %s", line->row->machine->source) : "posted";
}

/* Beside the variants of a job, a posted row says which one it is like. */
static const char *with_variant(const struct page *page, const struct line *line)
{
	const struct workload_record *like =
		line->cell->posted ? table_variant_like(page->table, line->table) : NULL;
	const char *pair = like && strchr(like->varied, '.') ? strchr(like->varied, '.') + 1 : "";

	return strstr(line->title, pair) ? line->title : intern_printf("%s %s", line->title, pair);
}

/* Whether the user gave the row a label that no row of another filesystem or kernel has. */
static bool has_unique_label(const struct line *line)
{
	const struct row *row = line->row;
	const struct row *const end = line->table->rows + table_all_rows(line->table);

	for (const struct row *other = line->table->rows; other < end; other++)
		if (other != row && !row_is_other(other) &&
		    text_is(other->kernel->label, row->kernel->label))
			return false;
	return table_origin(line->table) == ORIGIN_RESULTS && line->table->kernels_differ &&
	       !text_is(row->kernel->label, row->kernel->release) && !row->given_name &&
	       !row->given_target_name && !row_is_other(row);
}

/* Of a row's several baselines, the first that a load is set against is shown. */
static void add_baseline(struct group *group, const struct line *line)
{
	for (struct line *other = group->lines; other < group->lines + group->line_count; other++) {
		if (other->row != line->row || other->block == line->block)
			continue;
		if (!*other->block->baseline_for && *line->block->baseline_for)
			*other = *line;
		return;
	}
	*ARRAY_PUSH(group->lines, group->line_count) = *line;
}

/*
 * The short form has one table with no load, even where separate runs each brought their own, and
 * it has no row for the other disk.
 */
static void shorten_baselines(struct page *page, bool keeps_other)
{
	struct group *first = NULL;
	size_t kept = 0;

	for (size_t i = 0; i < page->group_count; i++) {
		const struct group group = page->groups[i];

		if (!text_is(group.block->load->name, BASELINE_LOAD)) {
			page->groups[kept++] = group;
			continue;
		}
		if (!first) {
			first = &page->groups[kept++];
			*first = (struct group){ .block = group.block };
		}
		for (size_t k = 0; k < group.line_count; k++)
			if (!row_is_other(group.lines[k].row) || keeps_other || !first->line_count)
				add_baseline(first, &group.lines[k]);
		free(group.lines);
	}
	page->group_count = kept;
}

static void name_lines(const struct report *report, struct page *page)
{
	AUTO_MAP struct map numbers = { 0 };
	AUTO_MAP struct map mails = { 0 };
	bool of_kernels = false;
	bool of_variants = page->table->row_count && table_plan(page->table)->varied_keys.count;

	for (size_t i = 0; i < page->line_count; i++) {
		const struct line *line = page->lines[i];

		of_kernels = of_kernels || is_of_kernel(line);
		of_variants = of_variants && (!*row_varied(line->row) || !*line->row->base_name);
		if (line->cell->posted)
			map_add(&mails, line->row->machine->source);
	}
	page->rows_title = of_kernels ? "Kernel" : of_variants ? "Setting" : "Filesystem";
	for (size_t i = 0; i < page->line_count; i++) {
		struct line *line = page->lines[i];

		line->series = map_number(&numbers, &line->row, sizeof(const struct row *));
		if (line->series == page->series_count)
			*ARRAY_PUSH(page->series, page->series_count) = line;
		line->title = of_kernels ? line_kernel_name(line) : line->row->name;
		if (has_unique_label(line))
			line->title = line->row->kernel->label;
		line->title = with_variant(page, line);
		if (report->request->reply_to && !line->cell->in_thread)
			line->title = intern_printf("%s" NEW_ROW_MARK, line->title);
		line->origin = origin_of(page, line, map_count(&mails) > 1);
	}
}

static void name_group(const struct page *page, struct group *group)
{
	const char *title = block_title(group->block);

	group->name = group->block->load->name;
	if (title[strlen(group->name)])
		group->settings = title + strlen(group->name) + 1;
	for (size_t i = 0; i < page->group_count; i++)
		if (&page->groups[i] != group &&
		    text_is(page->groups[i].block->load->name, group->block->load->name))
			group->name = title;
}

static const char *page_name(const struct report *report, const struct page *page)
{
	const struct workload_record *job = table_job(page->table);
	AUTO_STRV struct strv differing = { 0 };

	for (size_t k = 0; k < report->page_count; k++) {
		const struct workload_record *other = table_job(report->pages[k].table);
		AUTO_STRV struct strv lines = { 0 };

		if (&report->pages[k] == page || !text_is(other->name, job->name))
			continue;
		pairs_diff("", &job->params, &other->params, &lines);
		if (!lines.count)
			return job_text(page->table);
		for (size_t i = 0; i < job->params.names.count; i++) {
			const char *name = job->params.names.items[i];
			const char *pair = intern_printf("%s=%s", name, job->params.texts.items[i]);

			if (!text_is(job->params.texts.items[i], pairs_get(&other->params, name)))
				strv_add_once(&differing, pair);
		}
	}
	return differing.count ?
		       intern_printf("%s (%s)", job->name, intern_join(&differing, ", ")) :
		       job->name;
}

void report_lay_out(struct report *report)
{
	for (size_t i = 0; i < report->summary.table_count; i++) {
		struct table *table = &report->summary.tables[i];

		table_name_rows(table);
		for (size_t k = 0; k < table->cell_count; k++)
			*ARRAY_PUSH(report->lines, report->line_count) =
				line_of(table, &table->cells[k]);
	}
	add_lines(report, false);
	add_lines(report, true);
	for (size_t i = 0; i < report->page_count; i++) {
		struct page *page = &report->pages[i];

		page->name = page_name(report, page);
		for (size_t k = 0; report->request->reply_to && k < page->group_count; k++)
			find_thread_rows(report, &page->groups[k]);
		if (report->brief)
			shorten_baselines(page, report->request->rows.count);
		for (size_t k = 0; k < page->group_count; k++) {
			struct group *group = &page->groups[k];

			name_group(page, group);
			for (size_t n = 0; n < group->line_count; n++)
				*ARRAY_PUSH(page->lines, page->line_count) = &group->lines[n];
		}
		name_lines(report, page);
	}
}

void column_choice_free(struct column_choice *choice)
{
	strv_free(&choice->listed);
	strv_free(&choice->added);
	strv_free(&choice->removed);
}

void report_free(struct report *report)
{
	for (size_t i = 0; i < report->page_count; i++) {
		for (size_t k = 0; k < report->pages[i].group_count; k++)
			free(report->pages[i].groups[k].lines);
		free(report->pages[i].groups);
		free(report->pages[i].lines);
		free(report->pages[i].series);
	}
	free(report->pages);
	free(report->lines);
	column_choice_free(&report->columns);
	summary_free(&report->summary);
}

bool report_is_detailed(const struct report *report)
{
	return report->request->details || report->medium == MEDIUM_PAGE;
}

const char *page_label(const struct page *page, const struct line *line)
{
	return *line->origin && page->mixed ? intern_printf("%s (%s)", line->title, line->origin) :
					      text_intern(line->title);
}
