#include "harness/format/posting.h"

#include "harness/report/explain.h"
#include "harness/report/repeat.h"
#include "lib/util/text.h"

static struct fields fields_with(const struct report *report, const char *intervals, bool spread)
{
	AUTO_FREE char *usual = xprintf(USUAL_FIELDS " %s %s", intervals, spread ? "sd" : "");

	return fields_for_people(report, usual);
}

static bool has_time_interval(const struct section *section)
{
	return block_is_baseline(section->block) && !section->lines[0].cell->posted;
}

struct fields posting_fields(const struct report *report, const struct section *section,
			     bool spread)
{
	return fields_with(report, has_time_interval(section) ? "time_ci" : "ci", spread);
}

void posting_fill_sheet(const struct fields *fields, const struct page *page,
			const struct section *section, struct sheet *sheet)
{
	struct strv *cells = sheet_add_row(sheet);

	sheet_add_column(sheet, 'l');
	strv_add(cells, page_rows_title(page));
	for (size_t i = 0; i < fields->count; i++) {
		sheet_add_column(sheet, field_alignment(&fields->items[i]));
		strv_add(cells, field_title(&fields->items[i]));
	}
	for (size_t k = 0; k < section->line_count; k++) {
		cells = sheet_add_row(sheet);
		strv_add(cells, page_row_name(page, &section->lines[k]));
		for (size_t i = 0; i < fields->count; i++)
			strv_take(cells, field_shown(&fields->items[i], &section->lines[k]));
	}
}

void posting_legend(const struct report *report, const struct pages *pages, bool spread,
		    struct strv *paragraphs)
{
	AUTO_STRV struct strv intervals = { 0 };
	AUTO_STRV struct strv lines = { 0 };
	AUTO_SHEETS struct sheets explained = { 0 };
	AUTO_FIELDS struct fields fields = { 0 };
	AUTO_FREE char *names = NULL;

	for (const struct page *page = pages->items; page < pages->items + pages->count; page++) {
		for (size_t i = 0; i < page->section_count; i++) {
			strv_add_once(&intervals,
				      has_time_interval(&page->sections[i]) ? "time_ci" : "ci");
			if (!explained.count)
				explain_add_sheets(&page->sections[i], report->explain, &explained);
		}
	}
	names = strv_join(&intervals, " ");
	fields = fields_with(report, names, spread);
	strv_take(paragraphs, fields_legend(&fields));
	if (!explained.count)
		return;
	strv_split(&lines, report->explain ? explain_legend : FAIRNESS_LEGEND, "\n");
	strv_take(paragraphs, strv_join(&lines, " "));
}

void posting_commands(const struct summary *summary, size_t width, struct strv *commands)
{
	for (const struct table *table = summary->tables;
	     table < summary->tables + summary->table_count; table++) {
		for (size_t i = 0; i < table->run_count && table_origin(table) == ORIGIN_RESULTS;
		     i++) {
			AUTO_FREE char *command = repeat_command(table->runs[i], width);

			if (*command)
				strv_add_once(commands, command);
		}
	}
}
