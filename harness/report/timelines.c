/* Each sample's timeline: a small picture for each cell and track, with a line for each sample. */
#include <inttypes.h>
#include <stdlib.h>

#include "harness/report/parts.h"
#include "lib/util/intern.h"
#include "lib/util/units.h"

/* The last stretch ends with the job. If it is this short, its rate is mostly rounding. */
#define SHORTEST_LAST_SHARE 0.25
/* For the timelines of the whole document. The rest are estimates of what they take. */
#define BUDGET_BYTES 400000
#define STEP_BYTES 7
#define TRACE_BYTES 50U
#define PICTURE_BYTES 130U

static const struct track {
	const char *title;
	const char *unit;
	const char *key;
	enum trace_kind kind;
	double scale;
} tracks[] = {
	{ "Job's CPU", "%", "job_cpu_us", TRACE_RATE, 1e-4 },
	{ "Stalled on I/O", "%", "io_stall_us", TRACE_RATE, 1e-4 },
	{ "Stalled on memory", "%", "memory_stall_us", TRACE_RATE, 1e-4 },
	{ "Load", " passes/s", "load_micropasses", TRACE_RATE, 1e-6 },
	{ "Device reads", " MiB/s", "device_read_bytes", TRACE_RATE, 1.0 / MIB },
	{ "Device writes", " MiB/s", "device_written_bytes", TRACE_RATE, 1.0 / MIB },
	{ "Slowest 4K fsync", " ms", "fsync_worst_us", TRACE_WORST, 1e-3 },
};

static double number_at(const json_t *array, size_t index)
{
	const json_t *value = json_array_get(array, index);

	return json_is_number(value) ? json_number_value(value) : (double)NAN;
}

static bool ends_in_sliver(const json_t *times)
{
	const size_t count = json_array_size(times);
	const double last = number_at(times, count - 1);
	const double before = number_at(times, count - 2);

	return count > 1 && last - before < SHORTEST_LAST_SHARE * before / (double)(count - 1);
}

struct trace trace_of(const json_t *timeline, const char *key, enum trace_kind kind, double scale)
{
	const json_t *times = json_object_get(timeline, "at_us");
	const json_t *values = json_object_get(timeline, key);
	const size_t count = json_array_size(values) ? json_array_size(times) : 0;
	const size_t stride = (count + MOST_TRACE_STEPS - 1) / MOST_TRACE_STEPS;
	const size_t skipped = ends_in_sliver(times) ? count - 2 : SIZE_MAX;
	struct trace trace = { .count = 0 };
	double start_s = 0;
	double before = 0;
	double worst = NAN;

	for (size_t i = 0; i < count; i++) {
		const double end_s = number_at(times, i) / 1e6;
		const double total = number_at(values, i);
		double value;

		worst = fmax(worst, total);
		if (i + 1 < count && (i == skipped || (i + 1) % stride))
			continue;
		if (!(end_s > start_s))
			break;
		value = scale *
			(kind == TRACE_WORST ? worst : (total - before) / (end_s - start_s));
		trace.ends_s[trace.count] = end_s;
		trace.values[trace.count++] = isfinite(value) && value >= 0 ? value : (double)NAN;
		start_s = end_s;
		before = total;
		worst = NAN;
	}
	return trace;
}

static bool has_timeline(const struct sample *sample)
{
	return sample->timeline && !sample->error;
}

/* Adds a trace for each track of the cell's timelines from index `first` up to `end`. */
static void add_traces(const struct line *line, size_t first, size_t end, struct chart_row *row)
{
	for (size_t i = 0, seen = 0; i < line->cell->sample_count && seen < end; i++) {
		const struct sample *sample = line->cell->samples[i];
		json_auto_t *timeline = NULL;

		if (!has_timeline(sample) || seen++ < first)
			continue;
		timeline = json_loads(sample->timeline, 0, NULL);
		for (size_t k = 0; k < COUNT_OF(tracks); k++) {
			struct trace *trace = ARRAY_PUSH(row->traces, row->trace_count);

			*trace = trace_of(timeline, tracks[k].key, tracks[k].kind, tracks[k].scale);
			trace->key = k;
			trace->name = intern_printf("round %" PRId64, sample->round);
			trace->outlier = line_has_outlier(line, sample);
		}
	}
}

/* Of each cell's timeline with that index, from 0. It is 0 once no cell has so many. */
static size_t bytes_of_layer(const struct page *page, size_t index)
{
	size_t bytes = 0;

	for (size_t i = 0; i < page->line_count; i++) {
		struct chart_row row = { 0 };

		add_traces(page->lines[i], index, index + 1, &row);
		for (size_t n = 0; n < row.trace_count; n++)
			bytes += (index ? 0 : PICTURE_BYTES) + TRACE_BYTES +
				 STEP_BYTES * row.traces[n].count;
		free(row.traces);
	}
	return bytes;
}

size_t timelines_affordable(const struct report *report, const struct page *page, bool *cut)
{
	size_t left = BUDGET_BYTES / report->page_count;

	for (size_t count = 0;; count++) {
		const size_t bytes = bytes_of_layer(page, count);

		*cut = bytes > left;
		if (!bytes || *cut)
			return count;
		left -= bytes;
	}
}

static struct chart chart_of(const struct page *page, const struct group *group, size_t most)
{
	struct chart chart = {
		.kind = CHART_TIMELINES,
		.hint = "A line for each sample, from the job's start to its end; an outlier's is "
			"dashed. A column that is zero or unknown throughout is left out.",
		.corner = "Time",
		.unit = " s",
	};

	for (size_t i = 0; i < COUNT_OF(tracks); i++)
		chart_add_key(&chart, tracks[i].title, tracks[i].unit, false);
	for (size_t i = 0; i < group_span(group, 0); i++) {
		const struct line *line = &group->lines[i];
		struct chart_row *row = chart_add_row(&chart, page_label(page, line), line->series);

		add_traces(line, 0, most, row);
		for (size_t k = 0; k < row->trace_count; k++)
			if (row->traces[k].count)
				extent_add(&chart.room,
					   row->traces[k].ends_s[row->traces[k].count - 1]);
	}
	return chart;
}

void add_timelines(const struct page *page, const struct group *group, size_t most, bool cut,
		   struct section *section)
{
	const size_t first = section->item_count;
	struct chart chart = chart_of(page, group, most);
	const char *note =
		most ? intern_printf("To keep this page small, only the first %zu of each row's "
				     "timelines %s drawn. --format json has them all.",
				     most, most == 1 ? "is" : "are") :
		       "To keep this page small, the timelines are left out. --format json "
		       "has them all.";

	if (cut)
		section_add(section, ITEM_HINT, note);
	if (chart.room.high > 0)
		*section_add_chart(section, CHART_TIMELINES, NULL) = chart;
	else
		chart_free(&chart);
	section_fold(section, first, "Timelines", true);
}
