/*
 * A chart of rows along one axis: a name, a strip of SVG, and the figure in digits. The names are
 * HTML, so they wrap, and places in a strip are percentages, so it fits any width with its text
 * and markers at full size.
 */
#include "harness/format/html/axis.h"
#include "harness/format/html/markup.h"
#include "lib/util/text.h"

/* These positions are in pixels, down from the middle of a row. */
#define POINT_Y (-4)
#define DOTS_Y 7
#define BAR_HEIGHT 12
#define STACK_HEIGHT 16
#define WHISKER 4
#define SPREAD_PITCH 9
#define SPREAD_MARGIN 14

#define PALE_FILL 9

struct plot {
	const struct chart *chart;
	struct axis axis;
	FILE *out;
};

static double x_of(const struct plot *plot, double value)
{
	return axis_percent(&plot->axis, value);
}

static void draw_ruler(const struct plot *plot)
{
	if (plot->chart->panel)
		return;
	fputs("<div class=ruler><svg>", plot->out);
	for (size_t i = 0; i < plot->axis.tick_count; i++) {
		fprintf(plot->out, "<text x=%.2f%% y=13>%s", x_of(plot, plot->axis.ticks[i]),
			axis_label(plot->axis.ticks[i]).text);
		html_text(plot->out, plot->chart->unit);
		fputs("</text>", plot->out);
	}
	fputs("</svg></div>\n", plot->out);
}

static void draw_upright(const struct plot *plot, const char *class, double value)
{
	const double x = x_of(plot, value);

	if (!isnan(x))
		fprintf(plot->out, "<line class=%s x1=%.2f%% x2=%.2f%% y2=100%% />", class, x, x);
}

static void draw_absence(const struct plot *plot, double value, double y)
{
	fprintf(plot->out, "<text class=unknown x=6 y=%.1f>%s</text>", y + 4,
		isfinite(value) ? "off the scale" : "unknown");
}

static void draw_span(const struct plot *plot, const char *class, double low, double high, double y)
{
	if (!isnan(x_of(plot, low)) && !isnan(x_of(plot, high)))
		fprintf(plot->out, "<line class=%s x1=%.2f%% x2=%.2f%% y1=%.1f y2=%.1f />", class,
			x_of(plot, low), x_of(plot, high), y, y);
}

/* An arrowhead says that the interval goes on beyond the axis. */
static void draw_end(const struct plot *plot, double value)
{
	const int beyond = (value > plot->axis.high) - (value < plot->axis.low);
	const double x = x_of(plot, beyond < 0 ? plot->axis.low : value);

	if (beyond)
		fprintf(plot->out,
			"<svg x=%.2f%% y=%d><path class=arrow d=\"M%d-4L0 0L%d 4\"/></svg>", x,
			POINT_Y, -5 * beyond, -5 * beyond);
	else
		fprintf(plot->out, "<line class=end x1=%.2f%% x2=%.2f%% y1=%d y2=%d />", x, x,
			POINT_Y - WHISKER, POINT_Y + WHISKER);
}

static void draw_interval(const struct plot *plot, const struct reading *reading)
{
	if (!isfinite(reading->low) || isnan(x_of(plot, reading->high)))
		return;
	draw_span(plot, "interval", fmax(reading->low, plot->axis.low), reading->high, POINT_Y);
	draw_end(plot, reading->low);
	draw_end(plot, reading->high);
}

static void draw_dots(const struct plot *plot, const struct reading *reading)
{
	for (size_t i = 0; i < reading->dot_count; i++) {
		const struct dot *dot = &reading->dots[i];

		if (!isnan(x_of(plot, dot->value)))
			fprintf(plot->out, "<circle class=%s cx=%.2f%% cy=%d r=%d />",
				dot->outlier ? "outlier" : "dot", x_of(plot, dot->value), DOTS_Y,
				dot->outlier ? 3 : 2);
	}
}

static void draw_box(const struct plot *plot, const char *class, double from, double to, int y,
		     int height, const char *title)
{
	fprintf(plot->out, "<rect class=%s x=%.2f%% width=%.2f%% y=%d height=%d>", class,
		x_of(plot, fmin(from, to)), fabs(x_of(plot, to) - x_of(plot, from)), y - height / 2,
		height);
	html_element(plot->out, "title", title);
	fputs("</rect>", plot->out);
}

/* A marker or a bar from zero, with its interval, and the dots below. */
static void draw_reading(const struct plot *plot, const struct reading *reading)
{
	const bool bar = plot->chart->kind == CHART_BARS;
	const double x = x_of(plot, reading->value);

	if (isnan(x)) {
		draw_absence(plot, reading->value, 0);
		return;
	}
	fprintf(plot->out, "<g class=s%zu>", svg_colour(reading->series));
	if (bar)
		draw_box(plot, "bar", 0, reading->value, POINT_Y, BAR_HEIGHT, NULL);
	draw_interval(plot, reading);
	draw_dots(plot, reading);
	if (!bar)
		svg_marker(plot->out, reading->series, x, "%", POINT_Y);
	fputs("</g>", plot->out);
}

/* A marker for each, one below the other, on a line from its lowest dot to its highest. */
static void draw_spreads(const struct plot *plot, const struct chart_row *row)
{
	for (size_t i = 0; i < row->reading_count; i++) {
		const struct reading *reading = &row->readings[i];
		const double x = x_of(plot, reading->value);
		const double y = SPREAD_PITCH * ((double)i - (double)(row->reading_count - 1) / 2);

		if (isnan(x)) {
			draw_absence(plot, reading->value, y);
			continue;
		}
		fprintf(plot->out, "<g class=s%zu>", svg_colour(reading->series));
		if (reading->dot_count > 1)
			draw_span(plot, "spread", fmax(reading->dots[0].value, plot->axis.low),
				  reading->dots[reading->dot_count - 1].value, y);
		svg_marker(plot->out, reading->series, x, "%", y);
		fputs("</g>", plot->out);
	}
}

/* The class that gives a key its fill, "f0" and so on. The last key is the rest, and is pale. */
static const char *fill_of(const struct chart *chart, size_t key)
{
	return intern_printf("f%zu", key + 1 == chart->keys.count ? PALE_FILL : key % PALE_FILL);
}

/* The parts are all known, or all unknown. */
static void draw_stack(const struct plot *plot, const struct chart_row *row)
{
	double end = 0;

	for (size_t i = 0; i < row->reading_count; i++) {
		const double part = row->readings[i].value;

		if (part > 0)
			draw_box(plot, fill_of(plot->chart, i), end, end + part, 0, STACK_HEIGHT,
				 plot->chart->keys.items[i]);
		end += part;
	}
	if (isnan(end))
		draw_absence(plot, NAN, 0);
}

static void draw_row(const struct plot *plot, const struct chart_row *row)
{
	const enum chart_kind kind = plot->chart->kind;
	FILE *out = plot->out;

	fputs("<div class=row><div class=name>", out);
	if (row->series != NO_SERIES)
		svg_marker_key(out, row->series);
	html_element(out, "span", row->name);
	fputs("</div><div class=plot", out);
	if (kind == CHART_SPREADS)
		fprintf(out, " style=min-height:%zupx",
			row->reading_count * SPREAD_PITCH + SPREAD_MARGIN);
	fputs("><svg role=img aria-label=\"", out);
	html_text(out, row->name);
	fputs("\">", out);
	for (size_t i = 0; i < plot->axis.tick_count && !plot->chart->panel; i++)
		draw_upright(plot, "grid", plot->axis.ticks[i]);
	draw_upright(plot, "rule", plot->chart->rule);
	fputs("<svg y=50%>", out);
	if (kind == CHART_STACKS)
		draw_stack(plot, row);
	else if (kind == CHART_SPREADS)
		draw_spreads(plot, row);
	else
		draw_reading(plot, row->readings);
	fputs("</svg></svg></div><div class=figure>", out);
	html_element(out, "b", row->figure);
	if (row->detail && *row->detail)
		html_element(out, "small", intern_printf(" %s", row->detail));
	fputs("</div></div>\n", out);
}

static struct axis axis_of(const struct chart *chart)
{
	struct range range = chart->room;

	for (size_t i = 0; i < chart->row_count; i++) {
		double sum = 0;

		for (size_t k = 0; k < chart->rows[i].reading_count; k++) {
			const struct reading *reading = &chart->rows[i].readings[k];

			if (chart->kind != CHART_STACKS)
				range_add_reading(&range, reading, chart->logarithmic);
			else
				range_add(&range, sum += reading->value);
		}
	}
	return chart->logarithmic ? axis_logarithmic(range) : axis_linear(range);
}

static void draw_fills(const struct chart *chart, FILE *out)
{
	fputs("<ul class=legend>", out);
	for (size_t i = 0; i < chart->keys.count; i++) {
		if (!*chart->keys.items[i])
			continue;
		fprintf(out, "<li><svg class=key><rect class=%s width=12 height=12 /></svg>",
			fill_of(chart, i));
		html_element(out, "span", chart->keys.items[i]);
		fputs("</li>", out);
	}
	fputs("</ul>\n", out);
}

void html_rows(const struct chart *chart, FILE *out)
{
	const struct plot plot = { chart, axis_of(chart), out };

	if (chart->keys.count)
		draw_fills(chart, out);
	fprintf(out, "<div class=\"chart %s\">\n", chart->panel ? "compact" : "full");
	if (chart->kind == CHART_SPREADS)
		draw_ruler(&plot);
	for (size_t i = 0; i < chart->row_count; i++) {
		const struct chart_row *row = &chart->rows[i];

		if (row->group && i)
			draw_ruler(&plot);
		if (row->group) {
			fputs("<div class=group>", out);
			html_element(out, "b", row->group);
			fputc(' ', out);
			html_element(out, "small", row->group_detail);
			fputs("</div>\n", out);
		}
		draw_row(&plot, row);
	}
	draw_ruler(&plot);
	fputs("</div>\n", out);
}

void html_legend(const struct chart *chart, FILE *out)
{
	fputs("<ul class=legend>", out);
	for (size_t i = 0; i < chart->row_count; i++) {
		if (!*chart->rows[i].name)
			continue;
		fputs("<li>", out);
		svg_marker_key(out, chart->rows[i].series);
		html_element(out, "span", chart->rows[i].name);
		fputs("</li>", out);
	}
	fputs("</ul>\n", out);
}
