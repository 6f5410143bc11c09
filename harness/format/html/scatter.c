/* Two figures against each other, with their intervals, and a legend of the named points. */
#include "harness/format/html/axis.h"
#include "harness/format/html/markup.h"

/* These sizes are in the picture's own units, which are about a pixel. */
#define WIDTH 360
#define HEIGHT 250
#define LEFT 44
#define RIGHT (WIDTH - 16)
#define TOP 22
#define BOTTOM (HEIGHT - 38)
#define WIDEST_LINEAR_FACTOR 10

struct scatter {
	struct axis x;
	struct axis y;
	FILE *out;
};

static double x_of(const struct scatter *scatter, double value)
{
	return LEFT + (RIGHT - LEFT) * axis_percent(&scatter->x, value) / 100;
}

static double y_of(const struct scatter *scatter, double value)
{
	return BOTTOM - (BOTTOM - TOP) * axis_percent(&scatter->y, value) / 100;
}

static void draw_frame(const struct scatter *scatter, const struct chart *chart)
{
	FILE *out = scatter->out;

	for (size_t i = 0; i < scatter->x.tick_count; i++) {
		const double x = x_of(scatter, scatter->x.ticks[i]);

		fprintf(out, "<path class=grid d=\"M%.1f %dV%d\"/><text x=%.1f y=%d>%s</text>", x,
			TOP, BOTTOM, x, BOTTOM + 15, axis_label(scatter->x.ticks[i]).text);
	}
	for (size_t i = 0; i < scatter->y.tick_count; i++) {
		const double tick = scatter->y.ticks[i];
		const double y = y_of(scatter, tick);

		fprintf(out, "<path class=%s d=\"M%d %.1fH%d\"/><text class=left x=%d y=%.1f>%s",
			fabs(tick - chart->rule) < 1e-9 ? "rule" : "grid", LEFT, y, RIGHT, LEFT - 6,
			y + 4, axis_label(tick).text);
		html_text(out, chart->unit);
		fputs("</text>", out);
	}
	if (chart->goal > 0)
		fprintf(out,
			"<path class=goal d=\"M%d %.1fH%d\"/><text class=left x=%d "
			"y=%.1f>goal</text>",
			LEFT, y_of(scatter, chart->goal), RIGHT, RIGHT,
			y_of(scatter, chart->goal) - 4);
	fputs("<text class=start x=4 y=10>", out);
	html_text(out, chart->keys.items[0]);
	fprintf(out, "</text><text x=%d y=%d>", (LEFT + RIGHT) / 2, HEIGHT - 5);
	html_text(out, chart->keys.items[1]);
	fputs("</text>", out);
}

static void draw_line(const struct scatter *scatter, size_t series, double x1, double y1, double x2,
		      double y2)
{
	const double ends[] = { x_of(scatter, x1), y_of(scatter, y1), x_of(scatter, x2),
				y_of(scatter, y2) };

	if (!isnan(ends[0] + ends[1] + ends[2] + ends[3]))
		fprintf(scatter->out, "<path class=\"spread s%zu\" d=\"M%.1f %.1fL%.1f %.1f\"/>",
			svg_colour(series), ends[0], ends[1], ends[2], ends[3]);
}

static struct axis x_axis_of(const struct chart *chart)
{
	struct range range = EMPTY_RANGE;

	for (size_t i = 0; i < chart->row_count; i++)
		range_add_reading(&range, &chart->rows[i].readings[1], false);
	if (chart->joined && range.low > 0 && range.high > WIDEST_LINEAR_FACTOR * range.low)
		return axis_logarithmic(range);
	return axis_linear(range);
}

static struct axis y_axis_of(const struct chart *chart)
{
	struct range range = chart->room;

	if (chart->goal > 0)
		range_add(&range, chart->goal);
	return axis_logarithmic(range);
}

void html_scatter(const struct chart *chart, FILE *out)
{
	const struct scatter scatter = { x_axis_of(chart), y_axis_of(chart), out };
	const struct chart_row *const end = chart->rows + chart->row_count;

	fprintf(out, "<svg class=scatter viewBox=\"0 0 %d %d\" role=img>", WIDTH, HEIGHT);
	draw_frame(&scatter, chart);
	for (const struct chart_row *row = chart->rows; row < end; row++) {
		const struct reading *y = &row->readings[0];
		const struct reading *x = &row->readings[1];

		draw_line(&scatter, row->series, x->value, y->low, x->value, y->high);
		draw_line(&scatter, row->series, x->low, y->value, x->high, y->value);
		if (chart->joined && row + 1 < end && row[1].series == row->series)
			draw_line(&scatter, row->series, x->value, y->value,
				  row[1].readings[1].value, row[1].readings[0].value);
	}
	for (const struct chart_row *row = chart->rows; row < end; row++)
		svg_marker(out, row->series, x_of(&scatter, row->readings[1].value), "",
			   y_of(&scatter, row->readings[0].value));
	fputs("</svg>\n", out);
	html_legend(chart, out);
}
