/* The charts that are made of cells: the matrix and the flame graph. */
#include <string.h>

#include "harness/format/html/markup.h"

/* So many columns fit a phone. A matrix with more wraps its rows, and each cell names its load. */
#define MOST_MATRIX_COLUMNS 6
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

static void draw_heat_cell(const struct reading *reading, const char *load, FILE *out)
{
	/* Old mails have a Ratio of 0 where the job failed, which must not look like the best. */
	if (!(isfinite(reading->value) && reading->value > 0))
		fputs("<td class=absent>", out);
	else if (reading->tone == TONE_PLAIN)
		fputs("<td class=base>", out);
	else
		fprintf(out, "<td class=h%zu>", shade_of(reading->value));
	html_element(out, "small", load);
	html_element(out, "b", reading->figure);
	html_element(out, "small", reading->details[0]);
	if (reading->details[1]) {
		const bool starved = reading->tone == TONE_WARNING;

		html_elementf(out, starved ? "small class=starved" : "small", "%s%s",
			      starved ? "▼" : "", reading->details[1]);
		fprintf(out, "<i style=width:%.0f%%></i>", 100 * reading->share);
	}
	fputs("</td>", out);
}

void html_heat_map(const struct chart *chart, FILE *out)
{
	const bool wraps = chart->key_count > MOST_MATRIX_COLUMNS;

	fprintf(out, "<table class=\"heat%s\"><thead><tr>", wraps ? " wraps" : "");
	html_element(out, "th scope=col", chart->corner);
	for (size_t i = 0; i < chart->key_count; i++)
		html_element(out, "th scope=col", chart->keys[i].name);
	fputs("</tr></thead><tbody>\n", out);
	for (size_t i = 0; i < chart->row_count; i++) {
		fputs("<tr>", out);
		html_element(out, "th scope=row", chart->rows[i].name);
		for (size_t k = 0; k < chart->rows[i].reading_count; k++)
			draw_heat_cell(&chart->rows[i].readings[k],
				       wraps ? chart->keys[k].name : NULL, out);
		fputs("</tr>\n", out);
	}
	fprintf(out, "</tbody></table>\n<p class=scale><span class=h0>&lt; %g</span>",
		shade_steps[0]);
	for (size_t i = 0; i < COUNT_OF(shade_steps); i++)
		fprintf(out, "<span class=h%zu>≥ %g</span>", i + 1, shade_steps[i]);
	fputs("</p>\n", out);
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
