/* Where the time went, as stacked bars: the job's waits, phases and extra seconds, and the CPUs. */
#include <string.h>

#include "harness/report/columns.h"
#include "harness/report/parts.h"

#define PHASES_NAMED 4

struct breakdown {
	const char *title;
	const char *hint;
	const char *unit;
	bool needs_load;
	void (*add_keys)(const struct page *page, struct chart *chart);
	/* Sets the parts that it knows, and returns the figure that goes beside them. */
	const char *(*split)(const struct line *line, const struct chart *chart, double *parts);
};

static void keys_of_waits(const struct page *page, struct chart *chart)
{
	(void)page;
	add_wait_keys(chart);
}

static const char *split_waits(const struct line *line, const struct chart *chart, double *parts)
{
	AUTO_WAITS struct waits waits = waits_of(cell_series(line->cell));

	for (size_t i = 0; i < chart->key_count && waits.looks > 0; i++)
		parts[i] = 0;
	for (size_t i = 0; i < waits.cause_count; i++)
		parts[waits.causes[i].cause] = 100 * waits.causes[i].share;
	return figure_shown(waits.looks > 0 ? 100 * (1 - waits.running_share) : NAN, 0, 0);
}

static void keys_of_extra(const struct page *page, struct chart *chart)
{
	(void)page;
	chart_add_key(chart, "growth of its own CPU time", "", false);
	chart_add_key(chart, "waiting", "", false);
}

static const char *split_extra(const struct line *line, const struct chart *chart, double *parts)
{
	(void)chart;
	parts[0] = line->cell->figures.cpu_growth_s;
	parts[1] = line->cell->figures.waiting_s;
	return line_shown(line, "extra_s");
}

static void keys_of_cpus(const struct page *page, struct chart *chart)
{
	static const char *const names[] = { "job", "load", "kernel and other processes",
					     "stolen by the host", "idle" };

	(void)page;
	for (size_t i = 0; i < COUNT_OF(names); i++)
		chart_add_key(chart, names[i], "", i + 1 == COUNT_OF(names));
}

static const char *split_cpus(const struct line *line, const struct chart *chart, double *parts)
{
	const struct cell *cell = line->cell;
	/* Unlike CPU%, this covers the gaps between a job's phases, as the other parts do. */
	const double job_ns =
		series_mean(cell_series(cell), offsetof(struct sample, monitors[MONITOR_JOB_CPU]));
	const double all[] = { 100 * job_ns / 1e9 / cell->figures.span_s, cell->figures.lcpu_pct_lo,
			       cell->figures.neither_cpu_pct, cell->figures.steal_pct,
			       cell->figures.idle_pct };

	(void)chart;
	if (!isnan(cell->figures.idle_pct))
		memcpy(parts, all, sizeof(all));
	return figure_shown(parts[0], 0, 0);
}

/* The longest phases get a key each, in the order in which they run. The others share one. */
static void keys_of_phases(const struct page *page, struct chart *chart)
{
	const struct sample *sample = NULL;
	AUTO_FREE double *totals = NULL;
	size_t count;

	for (size_t i = 0; i < page->table->cell_count && !sample; i++)
		sample = cell_first_valid(&page->table->cells[i]);
	count = sample ? sample->job_figures.phase_count : 0;
	totals = xcalloc(count, sizeof(*totals));
	for (size_t i = 0; i < count; i++)
		for (size_t k = 0; k < page->line_count; k++)
			totals[i] += fmax(
				line_phase_s(page->lines[k], sample->job_figures.phases[i].name),
				0);
	for (size_t i = 0; count > 1 && i < count && chart->key_count < PHASES_NAMED; i++) {
		size_t longer = 0;

		for (size_t k = 0; k < count; k++)
			longer += totals[k] > totals[i];
		if (longer < PHASES_NAMED)
			chart_add_key(chart, sample->job_figures.phases[i].name, "", false);
	}
	if (count > PHASES_NAMED)
		chart_add_key(chart, "all others", "", true);
}

static const char *split_phases(const struct line *line, const struct chart *chart, double *parts)
{
	double rest = line->cell->figures.time_s;

	for (size_t i = 0; i < chart->key_count; i++) {
		parts[i] = chart->keys[i].pale ? rest : line_phase_s(line, chart->keys[i].name);
		rest -= parts[i];
	}
	return line_shown(line, "time_s");
}

static const struct breakdown breakdowns[] = {
	{ "What the job waited for",
	  "Shares of the time of all the job's tasks, by their kernel stacks. For the rest they "
	  "were running.",
	  "%", false, keys_of_waits, split_waits },
	{ "The job's phases", "Mean seconds, and their sum.", " s", false, keys_of_phases,
	  split_phases },
	{ "The job's extra seconds",
	  "Time beyond that with no load. A part left of zero was saved.", " s", true,
	  keys_of_extra, split_extra },
	{ "Who had the CPUs",
	  "100% is one CPU. The figure is the job's part. Idle time comes in ticks, so a bar may "
	  "be a little long.",
	  "%", false, keys_of_cpus, split_cpus },
};

/* Sets in `largest` the largest size of each part that is known. */
static struct chart_row *add_stack(const struct page *page, const struct breakdown *breakdown,
				   const struct line *line, struct chart *chart, double *largest)
{
	AUTO_FREE double *parts = xcalloc(chart->key_count, sizeof(*parts));
	struct chart_row *row = chart_add_row(chart, page_label(page, line), NO_SERIES);
	size_t known = 0;

	for (size_t i = 0; i < chart->key_count; i++)
		parts[i] = NAN;
	row->figure = with_unit(breakdown->split(line, chart, parts), breakdown->unit);
	for (size_t i = 0; i < chart->key_count; i++) {
		chart_row_add(row, i, parts[i]);
		largest[i] = fmax(largest[i], fabs(parts[i]));
		known += isfinite(parts[i]) != 0;
	}
	if (known && known < chart->key_count)
		row->detail = "parts unknown";
	return row;
}

static void add_breakdown(const struct page *page, const struct breakdown *breakdown,
			  struct section *section)
{
	struct chart *chart = section_add_chart(section, CHART_STACKS, breakdown->title);
	AUTO_FREE double *largest = NULL;
	bool known = false;

	chart->hint = breakdown->hint;
	chart->unit = breakdown->unit;
	breakdown->add_keys(page, chart);
	largest = xcalloc(chart->key_count, sizeof(*largest));
	for (size_t i = 0; i < page->group_count; i++) {
		const struct group *group = &page->groups[i];
		bool headed = page->group_count == 1;

		for (size_t k = 0; k < group->line_count; k++) {
			struct chart_row *row;

			if (group->lines[k].cell->posted ||
			    (breakdown->needs_load && block_is_baseline(group->block)))
				continue;
			row = add_stack(page, breakdown, &group->lines[k], chart, largest);
			row->group = headed ? NULL : group->name;
			headed = true;
		}
	}
	/* A part that is nowhere to be seen is left out of the legend. */
	for (size_t i = 0; i < chart->key_count; i++) {
		known = known || largest[i] > 0;
		if (!(largest[i] > 0))
			chart->keys[i].name = "";
	}
	if (!known)
		section_drop_last(section);
}

void add_breakdowns(const struct page *page, struct section *section)
{
	for (size_t i = 0; i < COUNT_OF(breakdowns); i++)
		add_breakdown(page, &breakdowns[i], section);
}
