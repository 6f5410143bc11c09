/* A figure run by run, with its level as a line, and the day and kernel of each step. */
#include "harness/format/html/axis.h"
#include "harness/format/html/markup.h"

/* These sizes are in the picture's own units, which are about a pixel. */
#define WIDTH 360
#define HEIGHT 170
#define LEFT 44
#define RIGHT (WIDTH - 12)
#define TOP 20
#define BOTTOM (HEIGHT - 22)
#define NAME_WIDTH 66
#define MOST_LARGE_DOTS 90

static double x_of(const struct chart *chart, double index)
{
	return LEFT + (RIGHT - LEFT) * (index + 0.5) / (double)chart->row_count;
}

static double y_of(const struct axis *axis, double value)
{
	return BOTTOM - (BOTTOM - TOP) * axis_percent(axis, value) / 100;
}

static void draw_day(const char *day, double x, int y, FILE *out)
{
	fprintf(out, "<text x=%.1f y=%d>",
		fmin(fmax(x, LEFT + NAME_WIDTH / 2.0), RIGHT - NAME_WIDTH / 2.0), y);
	html_text(out, day);
	fputs("</text>", out);
}

/* Draws the levels from the latest step back, so that this one gets its name first. */
static void draw_levels(const struct chart *chart, const struct axis *axis, FILE *out)
{
	double named_x = INFINITY;

	for (size_t end = chart->row_count, first; end; end = first) {
		const double level = chart->rows[end - 1].readings[1].value;
		double x;

		for (first = end - 1; first && chart->rows[first - 1].readings[1].value == level;)
			first--;
		x = x_of(chart, (double)first - 0.5);
		fprintf(out, "<path class=interval d=\"M%.1f %.1fH%.1f\"/>", x, y_of(axis, level),
			x_of(chart, (double)end - 0.5));
		if (!first)
			continue;
		fprintf(out, "<path class=rule d=\"M%.1f %dV%d\"><title>", x, TOP - 4, BOTTOM);
		html_text(out, chart->rows[first].detail);
		fputs("</title></path>", out);
		if (x + NAME_WIDTH > named_x)
			continue;
		named_x = fmin(x, RIGHT - NAME_WIDTH / 2.0);
		draw_day(chart->rows[first].name, x, TOP - 8, out);
	}
}

void html_history(const struct chart *chart, FILE *out)
{
	struct range range = EMPTY_RANGE;
	struct axis axis;

	for (size_t i = 0; i < chart->row_count; i++)
		range_add(&range, chart->rows[i].readings[0].value);
	axis = axis_logarithmic(range);
	fprintf(out, "<svg class=scatter viewBox=\"0 0 %d %d\" role=img>", WIDTH, HEIGHT);
	for (size_t i = 0; i < axis.tick_count; i++) {
		const double y = y_of(&axis, axis.ticks[i]);

		fprintf(out,
			"<path class=grid d=\"M%d %.1fH%d\"/><text class=left x=%d "
			"y=%.1f>%s</text>",
			LEFT, y, RIGHT, LEFT - 6, y + 4, axis_label(axis.ticks[i]).text);
	}
	fprintf(out, "<path class=\"spread s%zu\" stroke-linecap=round style=stroke-width:%d d=\"",
		svg_colour(chart->rows->series), chart->row_count > MOST_LARGE_DOTS ? 3 : 5);
	for (size_t i = 0; i < chart->row_count; i++)
		fprintf(out, "M%.1f %.1fh0", x_of(chart, (double)i),
			y_of(&axis, chart->rows[i].readings[0].value));
	fputs("\"/>", out);
	draw_levels(chart, &axis, out);
	draw_day(chart->rows->name, LEFT, HEIGHT - 5, out);
	draw_day(chart->rows[chart->row_count - 1].name, RIGHT, HEIGHT - 5, out);
	fputs("</svg>\n", out);
}
