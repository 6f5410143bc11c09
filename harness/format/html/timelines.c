/* Each sample's timeline: a small picture for each cell and track, with a line for each sample. */
#include <math.h>

#include "harness/format/html/chart_trace.h"
#include "harness/format/html/parts.h"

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

#define TRACK_COUNT COUNT_OF(tracks)

/* What the pictures of a section share. A track that never leaves zero gets none. */
struct scales {
	double longest_s;
	double highest[TRACK_COUNT];
};

struct recording {
	const struct sample *sample;
	struct trace traces[TRACK_COUNT];
};

static bool has_timeline(const struct sample *sample)
{
	return sample->timeline && !sample->error;
}

static void read_recording(struct recording *recording, const struct sample *sample)
{
	json_auto_t *timeline = json_loads(sample->timeline, 0, NULL);

	recording->sample = sample;
	for (size_t i = 0; i < TRACK_COUNT; i++)
		recording->traces[i] =
			trace_of(timeline, tracks[i].key, tracks[i].kind, tracks[i].scale);
}

/* Of its first samples that have a timeline, at most `most`. */
static struct recording *recordings_of(const struct cell *cell, size_t most, size_t *count)
{
	struct recording *recordings =
		xcalloc(min_u64(most, cell->sample_count), sizeof(*recordings));

	*count = 0;
	for (size_t i = 0; i < cell->sample_count && *count < most; i++)
		if (has_timeline(cell->samples[i]))
			read_recording(&recordings[(*count)++], cell->samples[i]);
	return recordings;
}

/* Of each cell's timeline with that index, from 0. It is 0 once no cell has so many. */
static size_t bytes_of_layer(const struct page *page, size_t index)
{
	struct recording recording;
	size_t bytes = 0;

	for_each_section(section, page) {
		for_each_line(line, section) {
			const struct cell *cell = line->cell;

			for (size_t i = 0, seen = 0; i < cell->sample_count && seen <= index; i++) {
				if (!has_timeline(cell->samples[i]) || seen++ < index)
					continue;
				read_recording(&recording, cell->samples[i]);
				for (size_t k = 0; k < TRACK_COUNT; k++)
					bytes += (index ? 0 : PICTURE_BYTES) + TRACE_BYTES +
						 STEP_BYTES * recording.traces[k].count;
			}
		}
	}
	return bytes;
}

/* How many timelines of each cell are drawn. *cut says whether that leaves any out. */
static size_t affordable(const struct html_page *html, bool *cut)
{
	size_t left = BUDGET_BYTES / html->page_count;

	for (size_t count = 0;; count++) {
		const size_t bytes = bytes_of_layer(html->page, count);

		*cut = bytes > left;
		if (!bytes || *cut)
			return count;
		left -= bytes;
	}
}

static void scales_add(struct scales *scales, const struct recording *recording)
{
	for (size_t i = 0; i < TRACK_COUNT; i++) {
		const struct trace *trace = &recording->traces[i];

		for (size_t k = 0; k < trace->count; k++) {
			scales->longest_s = fmax(scales->longest_s, trace->ends_s[k]);
			scales->highest[i] = fmax(scales->highest[i], trace->values[k]);
		}
	}
}

static struct scales scales_of(const struct section *section, size_t most)
{
	struct scales scales = { 0 };

	for_each_line(line, section) {
		size_t count;
		AUTO_FREE struct recording *recordings = recordings_of(line->cell, most, &count);

		for (size_t i = 0; i < count; i++)
			scales_add(&scales, &recordings[i]);
	}
	return scales;
}

static void print_picture(const struct cell *cell, const struct recording *recordings, size_t count,
			  size_t track, const struct scales *scales, FILE *out)
{
	bool known = false;

	for (size_t i = 0; i < count; i++)
		for (size_t k = 0; k < recordings[i].traces[track].count; k++)
			known = known || !isnan(recordings[i].traces[track].values[k]);
	if (!known) {
		fputs("<td class=absent><small>unknown</small></td>", out);
		return;
	}
	fprintf(out, "<td><svg viewBox=\"0 0 %d %d\" preserveAspectRatio=none>", TRACE_WIDTH,
		TRACE_HEIGHT);
	for (const struct recording *one = recordings; one < recordings + count; one++) {
		fprintf(out, "<path%s d=\"",
			figures_is_outlier(&cell->figures, one->sample) ? " class=far" : "");
		trace_print(&one->traces[track], scales->longest_s, scales->highest[track], out);
		fprintf(out, "\"><title>round %lld</title></path>", (long long)one->sample->round);
	}
	fputs("</svg></td>", out);
}

static void print_line(const struct html_page *html, const struct line *line, size_t most,
		       const struct scales *scales, FILE *out)
{
	const struct chart_label label = html_label_of(html, line);
	size_t count;
	AUTO_FREE struct recording *recordings = recordings_of(line->cell, most, &count);

	fprintf(out, "<tr class=s%zu>", svg_colour(label.series));
	html_element(out, "th scope=row", label.name);
	for (size_t i = 0; i < TRACK_COUNT; i++)
		if (scales->highest[i] > 0)
			print_picture(line->cell, recordings, count, i, scales, out);
	fputs("</tr>\n", out);
}

static void print_titles(const struct scales *scales, FILE *out)
{
	AUTO_FREE char *longest = figure_shown(scales->longest_s, 3, 0);

	fprintf(out, "<thead><tr><th scope=col>Time<small>0 to %s s</small></th>", longest);
	for (size_t i = 0; i < TRACK_COUNT; i++) {
		AUTO_FREE char *highest = figure_shown(scales->highest[i], 2, 0);

		if (scales->highest[i] > 0)
			fprintf(out, "<th scope=col>%s<small>0 to %s%s</small></th>",
				tracks[i].title, highest, tracks[i].unit);
	}
	fputs("</tr></thead>\n", out);
}

static void print_section(const struct html_page *html, const struct section *section, size_t most,
			  FILE *out)
{
	const struct scales scales = scales_of(section, most);

	if (scales.longest_s == 0)
		return;
	html_fold_begin(section, true, out);
	fputs("<div class=scroll><table class=timelines>", out);
	print_titles(&scales, out);
	for_each_line(line, section) {
		if (table_origin(line->table) == ORIGIN_RESULTS)
			print_line(html, line, most, &scales, out);
	}
	fputs("</table></div></details>\n", out);
}

void html_timelines(const struct html_page *html, FILE *out)
{
	bool cut;
	const size_t most = affordable(html, &cut);

	if (most)
		html_element(
			out, "p class=hint",
			"A line for each sample, from the job's start to its end; an outlier's "
			"is dashed. Under one load, the pictures of a column share their scales. "
			"A column that is zero or unknown throughout is left out.");
	if (cut && most)
		html_elementf(out, "p class=finding",
			      "To keep this page small, only the first %zu of each row's timelines "
			      "%s drawn. --format json has them all.",
			      most, most == 1 ? "is" : "are");
	else if (cut)
		html_element(out, "p class=finding",
			     "To keep this page small, the timelines are left out. --format json "
			     "has them all.");
	else if (!most && table_origin(html->page->tables[0]) == ORIGIN_RESULTS)
		html_element(out, "p class=hint",
			     "No sample has a timeline. Void samples have none, nor have those "
			     "taken with --no-monitors.");
	for_each_section(section, html->page)
		print_section(html, section, most, out);
}
