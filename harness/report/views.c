#include "harness/report/views.h"

#include <math.h>
#include <string.h>

#include "harness/report/grid.h"
#include "harness/stats/metrics.h"
#include "lib/metric.h"
#include "lib/text.h"

#define NOISY_SHARE 0.15
#define MOST_DECIMALS 9
#define INDENT "  "

static bool has_shape(const json_t *view, enum view_shape shape)
{
	return text_is(get_text(view, "shape"), view_shape_names[shape]);
}

const struct cell *views_reference(const struct report *report, const struct line *line)
{
	const struct row_names *names = line->names;

	for (size_t i = 0; i < line->table->cell_count; i++) {
		const struct cell *cell = &line->table->cells[i];

		if (cell->block == line->cell->block &&
		    (!report->reference ||
		     text_names(report->reference, names->rows.items[cell->row]) ||
		     text_names(report->reference, names->targets.items[cell->row])))
			return cell;
	}
	return NULL;
}

static double ratio_of(const struct report *report, const struct line *line, const json_t *metric)
{
	const struct cell *reference = views_reference(report, line);

	return reference ? metric_value_of(metric, line->cell).value /
				   metric_value_of(metric, reference).value :
			   (double)NAN;
}

struct printer {
	const struct report *report;
	const json_t *view;
	const struct line *lines;
	size_t line_count;
	size_t width;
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
	if (!has_shape(printer->view, VIEW_AGAINST_REFERENCE))
		return xprintf("%s%s", text, noisy ? "~" : " ");
	ratio = figure_shown(ratio_of(printer->report, line, metric), 0, 2);
	return xprintf("%s (%s)%s", text, ratio, noisy ? "~" : " ");
}

char *views_entry(const struct report *report, const json_t *view, const struct line *line,
		  const json_t *metric)
{
	return text_trim(
		entry_text(&(struct printer){ .report = report, .view = view }, line, metric));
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
		return xprintf("%s%s", line->names->rows.items[line->cell->row], across ? " " : "");
	if (metric)
		return xprintf("%s%s", get_text(metric, "title"), across ? "" : " ");
	return xstrdup(get_text(printer->view, "title"));
}

static void print_marked(const struct printer *printer, const json_t *metric, FILE *out)
{
	AUTO_STRV struct strv names = { 0 };
	AUTO_FREE char *joined = NULL;

	for (const struct line *line = printer->lines; line < printer->lines + printer->line_count;
	     line++)
		if (metric_marks(metric, line->cell))
			strv_add(&names, line->names->rows.items[line->cell->row]);
	joined = strv_join(&names, ", ");
	if (names.count) {
		fputs(INDENT, out);
		paragraph_printf(out, "%s: %s", get_text(metric, "mark"), joined);
	}
}

/* Lays out the titles and the columns from `first` up to `end`. Returns the widest line's length.
 */
static size_t lay_out(struct printer *printer, bool across, size_t first, size_t end,
		      struct strv *lines)
{
	const size_t metrics = json_array_size(json_object_get(printer->view, "metrics"));
	AUTO_FREE char *alignments = memset(xcalloc(end - first + 2, 1), 'r', end - first + 1);
	size_t widest = 0;
	struct grid grid;

	*alignments = 'l';
	grid = grid_new(alignments);
	for (size_t y = 0; y <= (across ? metrics : printer->line_count); y++) {
		AUTO_STRV struct strv cells = { 0 };

		for (size_t x = 0; x < end; x = x ? x + 1 : first)
			strv_take(&cells, text_at(printer, across ? x : y, across ? y : x, across));
		grid_add_list(&grid, &cells);
	}
	strv_free(lines);
	grid_finish(&grid, lines);
	for (size_t i = 0; i < lines->count; i++)
		widest = max_u64(widest, strlen(INDENT) + strlen(lines->items[i]));
	return widest;
}

static void print_view(struct printer *printer, FILE *out)
{
	const bool across = !has_shape(printer->view, VIEW_ROW_PER_TARGET);
	const json_t *metrics = json_object_get(printer->view, "metrics");
	const size_t last = across ? printer->line_count : json_array_size(metrics);
	AUTO_STRV struct strv lines = { 0 };

	for (size_t first = 1, end; first <= last; first = end) {
		end = last + 1;
		while (lay_out(printer, across, first, end, &lines) > printer->width &&
		       end > first + 1)
			end = first + (end - first + 1) / 2;
		for (size_t i = 0; i < lines.count; i++)
			fprintf(out, "%s" INDENT "%s\n", i ? "" : "\n", lines.items[i]);
	}
	for (size_t i = 0; i < json_array_size(metrics); i++)
		print_marked(printer, json_array_get(metrics, i), out);
}

bool views_print(const struct report *report, const struct section *section, size_t width,
		 FILE *out)
{
	struct printer printer = { .report = report, .lines = section->lines, .width = width };
	const struct table *table = section->lines[0].table;
	size_t i;

	while (printer.line_count < section->line_count &&
	       section->lines[printer.line_count].table == table)
		printer.line_count++;
	json_array_foreach(table_views(table), i, printer.view)
		print_view(&printer, out);
	return printer.marked;
}

static void add_metrics(json_t *columns_so_far, const struct report *report,
			const struct line *line, const json_t *view)
{
	const json_t *metric;
	size_t i;

	json_array_foreach(json_object_get(view, "metrics"), i, metric) {
		AUTO_FREE char *ratio_key = xprintf("%s_ratio", get_text(metric, "key"));

		put_figure(columns_so_far, get_text(metric, "key"),
			   metric_value_of(metric, line->cell).value);
		if (has_shape(view, VIEW_AGAINST_REFERENCE))
			put_figure(columns_so_far, ratio_key, ratio_of(report, line, metric));
	}
}

json_t *views_columns(const struct report *report, const struct line *line)
{
	const struct sample *sample = cell_first_valid(line->cell);
	json_t *found = must(json_object());
	const char *name;
	json_t *value;
	size_t i;

	json_array_foreach(table_views(line->table), i, value)
		add_metrics(found, report, line, value);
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
