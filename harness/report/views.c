#include "harness/report/views.h"

#include <math.h>

#include "harness/stats/metrics.h"
#include "lib/util/text.h"

#define NOISY_SHARE 0.15
#define MOST_DECIMALS 9

static double ratio_of(const struct line *line, const json_t *metric)
{
	const struct cell *reference = line->cell->reference;

	return reference ? metric_value_of(metric, line->cell).value /
				   metric_value_of(metric, reference).value :
			   (double)NAN;
}

struct printer {
	const json_t *view;
	const struct line *lines;
	size_t line_count;
	bool marked;
};

static char *entry_text(struct printer *printer, const struct line *line, const json_t *metric)
{
	const struct metric_value found = metric_value_of(metric, line->cell);
	const int decimals = (int)min_u64((uint64_t)get_counter(metric, "decimals"), MOST_DECIMALS);
	const bool extreme =
		text_is(get_text(metric, "statistic"), statistic_names[STATISTIC_MAXIMUM]);
	const bool noisy = !extreme && found.deviation > fmax(NOISY_SHARE * found.value,
							      decimals ? pow(10, -decimals) : 0);
	AUTO_FREE char *text =
		figure_shown(found.value, decimals || get_flag(metric, "whole") ? 0 : 3, decimals);
	AUTO_FREE char *ratio = NULL;

	printer->marked |= noisy;
	if (!view_has_shape(printer->view, VIEW_AGAINST_REFERENCE))
		return xprintf("%s%s", text, noisy ? "~" : " ");
	ratio = figure_shown(ratio_of(line, metric), 0, 2);
	return xprintf("%s (%s)%s", text, ratio, noisy ? "~" : " ");
}

/* Index 0 is that of the titles, in both directions. */
static char *text_at(struct printer *printer, size_t line_index, size_t metric_index, bool across)
{
	const json_t *metric =
		json_array_get(json_object_get(printer->view, "metrics"), metric_index - 1);
	const struct line *line = line_index ? &printer->lines[line_index - 1] : NULL;

	if (line && metric)
		return entry_text(printer, line, metric);
	if (line)
		return xprintf("%s%s", line_name(line), across ? " " : "");
	if (metric)
		return xprintf("%s%s", get_text(metric, "title"), across ? "" : " ");
	return xstrdup(get_text(printer->view, "title"));
}

static void add_marked(const struct printer *printer, const json_t *metric, struct strv *notes)
{
	AUTO_STRV struct strv names = { 0 };
	AUTO_FREE char *joined = NULL;

	for (const struct line *line = printer->lines; line < printer->lines + printer->line_count;
	     line++)
		if (metric_marks(metric, line->cell))
			strv_add(&names, line_name(line));
	joined = strv_join(&names, ", ");
	if (names.count)
		strv_addf(notes, "%s: %s", get_text(metric, "mark"), joined);
}

static void fill_sheet(struct printer *printer, struct sheet *sheet)
{
	const bool across = !view_has_shape(printer->view, VIEW_ROW_PER_TARGET);
	const json_t *metrics = json_object_get(printer->view, "metrics");
	const size_t rows = across ? json_array_size(metrics) : printer->line_count;
	const size_t entries = across ? printer->line_count : json_array_size(metrics);

	for (size_t x = 0; x <= entries; x++)
		sheet_add_column(sheet, x ? 'r' : 'l');
	for (size_t y = 0; y <= rows; y++) {
		struct strv *cells = sheet_add_row(sheet);

		for (size_t x = 0; x <= entries; x++)
			strv_take(cells, text_at(printer, across ? x : y, across ? y : x, across));
	}
	for (size_t i = 0; i < json_array_size(metrics); i++)
		add_marked(printer, json_array_get(metrics, i), &sheet->notes);
}

bool views_add_sheets(const struct section *section, struct sheets *sheets)
{
	struct printer printer = { .lines = section->lines };
	const struct table *table = section->lines[0].table;
	size_t i;

	while (printer.line_count < section->line_count &&
	       section->lines[printer.line_count].table == table)
		printer.line_count++;
	json_array_foreach(table_views(table), i, printer.view)
		fill_sheet(&printer, ARRAY_PUSH(sheets->items, sheets->count));
	return printer.marked;
}

bool views_print(const struct section *section, size_t width, FILE *out)
{
	AUTO_SHEETS struct sheets sheets = { 0 };
	const bool marked = views_add_sheets(section, &sheets);

	sheets_print(&sheets, width, out);
	return marked;
}

static void add_metrics(json_t *columns_so_far, const struct line *line, const json_t *view)
{
	const json_t *metric;
	size_t i;

	json_array_foreach(json_object_get(view, "metrics"), i, metric) {
		AUTO_FREE char *ratio_key = xprintf("%s_ratio", get_text(metric, "key"));

		put_figure(columns_so_far, get_text(metric, "key"),
			   metric_value_of(metric, line->cell).value);
		if (view_has_shape(view, VIEW_AGAINST_REFERENCE))
			put_figure(columns_so_far, ratio_key, ratio_of(line, metric));
	}
}

json_t *views_columns(const struct line *line)
{
	const struct sample *sample = cell_first_valid(line->cell);
	json_t *found = must(json_object());
	const char *name;
	json_t *value;
	size_t i;

	json_array_foreach(table_views(line->table), i, value)
		add_metrics(found, line, value);
	json_object_foreach(sample ? sample->phases : NULL, name, value) {
		AUTO_FREE char *key = xprintf("%s_s", name);
		AUTO_FREE char *measure = xprintf("%s.wall_ns", name);

		put_figure(found, key, metric_mean_of(measure, line->cell) / 1e9);
	}
	json_object_foreach(sample ? sample->counters : NULL, name, value) {
		const double mean = metric_mean_of(name, line->cell);

		if (mean >= 0 && mean < 0x1p53 && mean == floor(mean))
			put_counter(found, name, (int64_t)mean);
		else
			put_figure(found, name, mean);
	}
	for (i = 0; i < columns_count; i++)
		json_object_del(found, columns[i].key);
	return found;
}
