/* Where the time went, as stacked bars: the job's phases, its extra seconds, and the CPUs. */
#include <math.h>

#include "harness/format/html/parts.h"
#include "harness/stats/metrics.h"
#include "lib/util/text.h"

struct breakdown {
	const char *title;
	const char *hint;
	const char *unit;
	int digits;
	int decimals;
	bool needs_load;
	const char *names[FILLS]; /* NULL for a fill that is not used */
	/* Sets the parts that it knows, and returns the figure that goes beside them. */
	double (*split)(const struct breakdown *breakdown, const struct cell *cell, double *parts);
};

static double split_extra(const struct breakdown *breakdown, const struct cell *cell, double *parts)
{
	(void)breakdown;
	parts[FILL_SOLID] = cell->causes[CAUSE_CPU_GROWTH_S];
	parts[FILL_STRIPED] = cell->causes[CAUSE_WAITING_S];
	return cell->causes[CAUSE_EXTRA_S];
}

static double split_cpus(const struct breakdown *breakdown, const struct cell *cell, double *parts)
{
	/* Unlike CPU%, this covers the gaps between a job's phases, as the other parts do. */
	const double job_ns =
		series_mean(cell_series(cell), offsetof(struct sample, monitors[MONITOR_JOB_CPU]));

	(void)breakdown;
	if (isnan(cell->causes[CAUSE_IDLE_PCT]))
		return NAN;
	parts[FILL_SOLID] = 100 * job_ns / 1e9 / cell->figures.span_s;
	parts[FILL_STRIPED] = cell->figures.lcpu_pct_lo;
	parts[FILL_DOTTED] = cell->causes[CAUSE_NEITHER_PCT];
	parts[FILL_CROSSED] = cell->causes[CAUSE_STEAL_PCT];
	parts[FILL_PALE] = cell->causes[CAUSE_IDLE_PCT];
	return parts[FILL_SOLID];
}

static const struct breakdown extra = {
	.title = "The job's extra seconds",
	.hint = "Time beyond that with no load. A part left of zero was saved.",
	.unit = " s",
	.decimals = 2,
	.needs_load = true,
	.names = { "growth of its own CPU time", "waiting" },
	.split = split_extra,
};

static const struct breakdown cpus = {
	.title = "Who had the CPUs",
	.hint = "100% is one CPU. The figure is the job's part. Idle time comes in ticks, so a bar "
		"may be a little long.",
	.unit = "%",
	.names = { "job", "load", "kernel and other processes", "stolen by the host", "idle" },
	.split = split_cpus,
};

static double phase_seconds(const char *phase, const struct cell *cell)
{
	AUTO_FREE char *measure = xprintf("%s.wall_ns", phase);

	return metric_mean_of(measure, cell) / 1e9;
}

static double split_phases(const struct breakdown *breakdown, const struct cell *cell,
			   double *parts)
{
	double rest = cell->figures.time_s;

	for (int fill = 0; fill < FILL_PALE && breakdown->names[fill]; fill++) {
		parts[fill] = phase_seconds(breakdown->names[fill], cell);
		rest -= parts[fill];
	}
	if (breakdown->names[FILL_PALE])
		parts[FILL_PALE] = rest;
	return cell->figures.time_s;
}

/* Each phase's seconds in all cells together, in the order in which they run. */
static json_t *phase_totals(const struct page *page)
{
	json_t *totals = must(json_object());
	const char *name;
	json_t *unused;

	for_each_section(section, page) {
		for_each_line(line, section) {
			const struct sample *sample = cell_first_valid(line->cell);

			json_object_foreach(sample ? sample->phases : NULL, name, unused)
				put_figure(totals, name,
					   fmax(get_figure(totals, name), 0) +
						   fmax(phase_seconds(name, line->cell), 0));
		}
	}
	return totals;
}

/* The longest phases get a fill each, and the others share the last. It points into `totals`. */
static struct breakdown phases_of(json_t *totals)
{
	struct breakdown phases = { .title = "The job's phases",
				    .hint = "Mean seconds, and their sum.",
				    .unit = " s",
				    .digits = 3,
				    .decimals = 2,
				    .split = split_phases };
	json_auto_t *others = must(json_copy(totals));
	size_t count = 0;
	const char *name;
	json_t *unused;

	for (int fill = 0; fill < FILL_PALE && json_object_size(others); fill++)
		json_object_del(others, largest_key(others));
	json_object_foreach(totals, name, unused)
		if (!json_object_get(others, name))
			phases.names[count++] = name;
	if (json_object_size(others))
		phases.names[FILL_PALE] = "all others";
	return phases;
}

static double split(const struct breakdown *breakdown, const struct cell *cell, double *parts)
{
	for (int fill = 0; fill < FILLS; fill++)
		parts[fill] = NAN;
	return breakdown->split(breakdown, cell, parts);
}

static void print_line(const struct html_page *html, const struct chart *chart,
		       const struct breakdown *breakdown, const bool *seen, const struct line *line)
{
	double parts[FILLS];
	const double value = split(breakdown, line->cell, parts);
	AUTO_FREE char *digits = figure_shown(value, breakdown->digits, breakdown->decimals);
	AUTO_FREE char *figure = xprintf("%s%s", digits, isfinite(value) ? breakdown->unit : "");
	struct chart_label label = html_label_of(html, line);
	bool some = false;
	bool lacking = false;

	for (int fill = 0; fill < FILLS; fill++) {
		some = some || isfinite(parts[fill]);
		lacking = lacking || (seen[fill] && !isfinite(parts[fill]));
	}
	label.series = NO_SERIES;
	label.figure = figure;
	label.detail = some && lacking ? "parts unknown" : NULL;
	chart_stack(chart, &label, parts);
}

static void print_legend(const struct breakdown *breakdown, const bool *seen, FILE *out)
{
	fputs("<ul class=legend>", out);
	for (int fill = 0; fill < FILLS; fill++) {
		if (!breakdown->names[fill])
			continue;
		fputs("<li>", out);
		svg_fill_key(out, (enum fill)fill);
		html_elementf(out, "span", "%s%s", breakdown->names[fill],
			      seen[fill] ? "" : ": unknown");
		fputs("</li>", out);
	}
	fputs("</ul>\n", out);
}

static bool applies(const struct breakdown *breakdown, const struct section *section)
{
	bool measured = false;

	for_each_line(line, section)
		measured = measured || !line->cell->posted;
	return measured && !(breakdown->needs_load && block_is_baseline(section->block));
}

/* Also sets a flag in `seen` for each part that is known in some cell. */
static struct extent extent_of(const struct page *page, const struct breakdown *breakdown,
			       bool *seen)
{
	struct extent extent = extent_empty();
	double parts[FILLS];

	for_each_section(section, page) {
		for (size_t i = 0; i < section->line_count && applies(breakdown, section); i++) {
			split(breakdown, section->lines[i].cell, parts);
			chart_stack_extend(parts, &extent);
			for (int fill = 0; fill < FILLS; fill++)
				seen[fill] = seen[fill] || isfinite(parts[fill]);
		}
	}
	return extent;
}

static void print_breakdown(const struct html_page *html, const struct breakdown *breakdown,
			    FILE *out)
{
	bool seen[FILLS] = { false };
	const struct extent extent = extent_of(html->page, breakdown, seen);
	const struct chart chart = { .out = out,
				     .axis = axis_linear(extent),
				     .unit = breakdown->unit };

	if (isnan(extent.low))
		return;
	fputs("<figure>", out);
	html_element(out, "figcaption", breakdown->title);
	html_element(out, "p class=hint", breakdown->hint);
	print_legend(breakdown, seen, out);
	chart_begin(&chart);
	for_each_section(section, html->page) {
		AUTO_FREE char *label = html_load_label(html, section);

		if (!applies(breakdown, section))
			continue;
		if (html->page->section_count > 1)
			chart_heading(&chart, label, "");
		for_each_line(line, section) {
			if (!line->cell->posted)
				print_line(html, &chart, breakdown, seen, line);
		}
		chart_ruler(&chart);
	}
	chart_end(&chart);
	fputs("</figure>\n", out);
}

void html_causes(const struct html_page *html, FILE *out)
{
	json_auto_t *totals = phase_totals(html->page);
	const struct breakdown phases = phases_of(totals);

	if (json_object_size(totals) > 1)
		print_breakdown(html, &phases, out);
	print_breakdown(html, &extra, out);
	print_breakdown(html, &cpus, out);
}
