/* The charts that are made of cells: the heat map, the timelines and the flame graph. */
#include <string.h>

#include "harness/format/html/markup.h"

/* A trace is drawn in a box of this size, which is then stretched. */
#define TRACE_WIDTH 200
#define TRACE_HEIGHT 50
#define FRAME_HEIGHT 16
#define NARROWEST_FRAME 0.005

/* The values at which the next shade begins. The shades differ in lightness. */
static const double shade_steps[] = { 1.1, 1.25, 1.5, 2, 3, 5 };

/* Of the value as it is printed, so that shade and digits agree. */
static size_t shade_of(double value)
{
	size_t shade = 0;

	while (shade < COUNT_OF(shade_steps) && round(value * 100) / 100 >= shade_steps[shade])
		shade++;
	return shade;
}

static void draw_heat_cell(const struct reading *reading, FILE *out)
{
	/* Old mails have a Ratio of 0 where the job failed, which must not look like the best. */
	if (!(isfinite(reading->value) && reading->value > 0))
		fputs("<td class=absent>", out);
	else if (reading->tone == TONE_SHADED)
		fprintf(out, "<td class=h%zu>", shade_of(reading->value));
	else
		fprintf(out, "<td class=%s>", reading->tone == TONE_PLAIN ? "base" : "warned");
	html_element(out, "b", reading->figure);
	for (size_t i = 0; i < COUNT_OF(reading->details); i++)
		html_element(out, "small", reading->details[i]);
	fputs("</td>", out);
}

void html_heat_map(const struct chart *chart, FILE *out)
{
	fputs("<div class=scroll><table class=heat><thead><tr>", out);
	html_element(out, "th scope=col", chart->corner);
	for (size_t i = 0; i < chart->key_count; i++)
		html_element(out, "th scope=col", chart->keys[i].name);
	fputs("</tr></thead><tbody>\n", out);
	for (size_t i = 0; i < chart->row_count; i++) {
		fputs("<tr>", out);
		html_element(out, "th scope=row", chart->rows[i].name);
		for (size_t k = 0; k < chart->rows[i].reading_count; k++)
			draw_heat_cell(&chart->rows[i].readings[k], out);
		fputs("</tr>\n", out);
	}
	fprintf(out, "</tbody></table></div>\n<p class=scale><span class=h0>&lt; %g</span>",
		shade_steps[0]);
	for (size_t i = 0; i < COUNT_OF(shade_steps); i++)
		fprintf(out, "<span class=h%zu>≥ %g</span>", i + 1, shade_steps[i]);
	fputs("</p>\n", out);
}

static long scaled(double value, double most, int size)
{
	return most > 0 ? lround(size * fmin(value / most, 1)) : 0;
}

/* With a gap for each unknown step. */
static void draw_trace(const struct trace *trace, double longest_s, double highest, FILE *out)
{
	long x = 0;

	fprintf(out, "<path%s d=\"", trace->outlier ? " class=far" : "");
	for (size_t i = 0; i < trace->count; i++) {
		const long end = scaled(trace->ends_s[i], longest_s, TRACE_WIDTH);

		if (!isnan(trace->values[i])) {
			const long y =
				TRACE_HEIGHT - scaled(trace->values[i], highest, TRACE_HEIGHT);

			if (i && !isnan(trace->values[i - 1]))
				fprintf(out, "V%ldH%ld", y, end);
			else
				fprintf(out, "M%ld %ldH%ld", x, y, end);
		}
		x = end;
	}
	fputs("\">", out);
	html_element(out, "title", trace->name);
	fputs("</path>", out);
}

/* NaN if no step of that key is known. */
static double highest_in(const struct chart_row *row, size_t key)
{
	double highest = NAN;

	for (size_t i = 0; i < row->trace_count; i++)
		for (size_t k = 0; row->traces[i].key == key && k < row->traces[i].count; k++)
			highest = fmax(highest, row->traces[i].values[k]);
	return highest;
}

static void draw_traces(const struct chart_row *row, size_t key, double longest_s, double highest,
			FILE *out)
{
	if (isnan(highest_in(row, key))) {
		fputs("<td class=absent><small>unknown</small></td>", out);
		return;
	}
	fprintf(out, "<td><svg viewBox=\"0 0 %d %d\" preserveAspectRatio=none>", TRACE_WIDTH,
		TRACE_HEIGHT);
	for (size_t i = 0; i < row->trace_count; i++)
		if (row->traces[i].key == key)
			draw_trace(&row->traces[i], longest_s, highest, out);
	fputs("</svg></td>", out);
}

static void draw_scale(const char *title, double highest, int digits, const char *unit, FILE *out)
{
	fputs("<th scope=col>", out);
	html_text(out, title);
	html_elementf(out, "small", "0 to %s%s", figure_shown(highest, digits, 0), unit);
	fputs("</th>", out);
}

/* The pictures of a key share their scales. A key that never leaves zero gets none. */
void html_timelines(const struct chart *chart, FILE *out)
{
	AUTO_FREE double *highest = xcalloc(chart->key_count, sizeof(*highest));

	fputs("<div class=scroll><table class=timelines><thead><tr>", out);
	draw_scale(chart->corner, chart->room.high, 3, chart->unit, out);
	for (size_t key = 0; key < chart->key_count; key++) {
		for (size_t i = 0; i < chart->row_count; i++)
			highest[key] = fmax(highest[key], highest_in(&chart->rows[i], key));
		if (highest[key] > 0)
			draw_scale(chart->keys[key].name, highest[key], 2, chart->keys[key].unit,
				   out);
	}
	fputs("</tr></thead>\n", out);
	for (size_t i = 0; i < chart->row_count; i++) {
		fprintf(out, "<tr class=s%zu>", svg_colour(chart->rows[i].series));
		html_element(out, "th scope=row", chart->rows[i].name);
		for (size_t key = 0; key < chart->key_count; key++)
			if (highest[key] > 0)
				draw_traces(&chart->rows[i], key, chart->room.high, highest[key],
					    out);
		fputs("</tr>\n", out);
	}
	fputs("</table></div>\n", out);
}

/* The length of a stack's first frames, down to that depth; 0 if it is not so deep. */
static size_t frames_length(const char *stack, size_t depth)
{
	size_t length = strcspn(stack, ";");

	for (; depth; depth--) {
		if (!stack[length])
			return 0;
		length += 1 + strcspn(stack + length + 1, ";");
	}
	return length;
}

/* A nested <svg> cuts its name off at the frame's end. */
static void draw_frame(const struct chart *chart, const struct chart_row *row, size_t depth,
		       struct extent span, FILE *out)
{
	const char *start = row->name + (depth ? frames_length(row->name, depth - 1) + 1 : 0);
	AUTO_FREE char *name = must(strndup(start, strcspn(start, ";")));

	fprintf(out, "<svg class=f%zu x=%.2f%% width=%.2f%% y=%zu height=%d>",
		svg_fill(chart, row->series), 100 * span.low, 100 * (span.high - span.low),
		depth * FRAME_HEIGHT, FRAME_HEIGHT - 1);
	html_elementf(out, "title", "%s: %.1f%%", name, 100 * (span.high - span.low));
	fputs("<rect/>", out);
	html_element(out, "text x=3 y=11", name);
	fputs("</svg>", out);
}

/* Neighbours that start alike share those frames. Returns how many there are; `out` may be NULL. */
static size_t draw_level(const struct chart *chart, size_t depth, FILE *out)
{
	struct extent span = { 0, 0 };
	size_t frames = 0;
	double total = 0;

	for (size_t i = 0; i < chart->row_count; i++)
		total += chart->rows[i].readings[0].value;
	for (size_t i = 0; i < chart->row_count; i++) {
		const struct chart_row *row = &chart->rows[i];
		const size_t length = frames_length(row->name, depth);

		span.high += row->readings[0].value / total;
		if (length && i + 1 < chart->row_count &&
		    frames_length(row[1].name, depth) == length &&
		    strncmp(row->name, row[1].name, length) == 0)
			continue;
		if (length && span.high - span.low >= NARROWEST_FRAME) {
			frames++;
			if (out)
				draw_frame(chart, row, depth, span, out);
		}
		span.low = span.high;
	}
	return frames;
}

void html_flame_graph(const struct chart *chart, FILE *out)
{
	size_t levels = 0;

	while (draw_level(chart, levels, NULL))
		levels++;
	fprintf(out, "<svg class=flame role=img height=%zu>", levels * FRAME_HEIGHT);
	for (size_t depth = 0; depth < levels; depth++)
		draw_level(chart, depth, out);
	fputs("</svg>\n", out);
}
