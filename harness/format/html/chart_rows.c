#include "harness/format/html/chart_rows.h"

#include <math.h>
#include <string.h>

#include "harness/format/html/markup.h"

/* The differences between many rows can fill a screen, and are then folded away. */
#define LONGEST_OPEN_REMARK 600

/* In pixels, down from the middle of a row. */
#define POINT_Y (-4)
#define DOTS_Y 7
#define BAR_HEIGHT 12
#define STACK_HEIGHT 16
#define WHISKER 4
#define SPREAD_PITCH 9
#define SPREAD_MARGIN 14

void chart_begin(const struct chart *chart)
{
	fprintf(chart->out, "<div class=\"chart %s\">\n", chart->compact ? "compact" : "full");
}

void chart_end(const struct chart *chart)
{
	fputs("</div>\n", chart->out);
}

void chart_heading(const struct chart *chart, const char *title, const char *detail)
{
	fputs("<div class=group>", chart->out);
	html_element(chart->out, "b", title);
	fputc(' ', chart->out);
	html_element(chart->out, "small", detail);
	fputs("</div>\n", chart->out);
}

void chart_remarks(const struct chart *chart, const struct strv *sentences)
{
	for (size_t i = 0; i < sentences->count; i++) {
		const char *sentence = sentences->items[i];

		if (strlen(sentence) <= LONGEST_OPEN_REMARK) {
			html_element(chart->out, "p class=finding", sentence);
			continue;
		}
		fputs("<details class=finding>", chart->out);
		html_elementf(chart->out, "summary", "%.*s", (int)strcspn(sentence, ":"), sentence);
		html_element(chart->out, "p", sentence);
		fputs("</details>\n", chart->out);
	}
}

static double place(const struct chart *chart, double value)
{
	return axis_percent(&chart->axis, value);
}

void chart_ruler(const struct chart *chart)
{
	fputs("<div class=ruler><svg>", chart->out);
	for (size_t i = 0; i < chart->axis.tick_count; i++)
		fprintf(chart->out, "<text x=%.2f%% y=13>%s%s</text>",
			place(chart, chart->axis.ticks[i]), axis_label(chart->axis.ticks[i]).text,
			chart->unit ? chart->unit : "");
	fputs("</svg></div>\n", chart->out);
}

static void draw_upright(const struct chart *chart, const char *class, double value)
{
	const double x = place(chart, value);

	if (!isnan(x))
		fprintf(chart->out, "<line class=%s x1=%.2f%% x2=%.2f%% y2=100%% />", class, x, x);
}

/* A height of 0 leaves it to the style sheet. */
static void begin_row(const struct chart *chart, const struct chart_label *label, size_t height)
{
	FILE *out = chart->out;

	fputs("<div class=row><div class=name>", out);
	if (label->series != NO_SERIES)
		svg_marker_key(out, label->series);
	html_element(out, "span", label->name);
	fputs("</div><div class=plot", out);
	if (height)
		fprintf(out, " style=min-height:%zupx", height);
	fputs("><svg role=img aria-label=\"", out);
	html_text(out, label->name);
	fputs("\">", out);
	for (size_t i = 0; i < chart->axis.tick_count && !chart->compact; i++)
		draw_upright(chart, "grid", chart->axis.ticks[i]);
	draw_upright(chart, "rule", chart->rule);
	fputs("<svg y=50%>", out);
}

static void end_row(const struct chart *chart, const struct chart_label *label)
{
	fputs("</svg></svg></div><div class=figure>", chart->out);
	if (label->figure)
		html_element(chart->out, "b", label->figure);
	if (label->detail && *label->detail)
		html_elementf(chart->out, "small", " %s", label->detail);
	fputs("</div></div>\n", chart->out);
}

static void draw_absence(const struct chart *chart, double value, double y)
{
	fprintf(chart->out, "<text class=unknown x=6 y=%.1f>%s</text>", y + 4,
		isfinite(value) ? "off the scale" : "unknown");
}

static void draw_span(const struct chart *chart, const char *class, double low, double high,
		      double y)
{
	if (!isnan(place(chart, low)) && !isnan(place(chart, high)))
		fprintf(chart->out, "<line class=%s x1=%.2f%% x2=%.2f%% y1=%.1f y2=%.1f />", class,
			place(chart, low), place(chart, high), y, y);
}

/* An arrowhead says that the interval goes on beyond the axis. */
static void draw_end(const struct chart *chart, double value)
{
	const int beyond = (value > chart->axis.high) - (value < chart->axis.low);
	const double x = place(chart, beyond < 0 ? chart->axis.low : value);

	if (beyond)
		fprintf(chart->out,
			"<svg x=%.2f%% y=%d><path class=arrow d=\"M%d-4L0 0L%d 4\"/></svg>", x,
			POINT_Y, -5 * beyond, -5 * beyond);
	else
		fprintf(chart->out, "<line class=end x1=%.2f%% x2=%.2f%% y1=%d y2=%d />", x, x,
			POINT_Y - WHISKER, POINT_Y + WHISKER);
}

static void draw_interval(const struct chart *chart, const struct reading *reading)
{
	if (!isfinite(reading->low) || isnan(place(chart, reading->high)))
		return;
	draw_span(chart, "interval", fmax(reading->low, chart->axis.low), reading->high, POINT_Y);
	draw_end(chart, reading->low);
	draw_end(chart, reading->high);
}

static void draw_dots(const struct chart *chart, const struct reading *reading)
{
	for (const struct dot *dot = reading->dots; dot < reading->dots + reading->dot_count; dot++)
		if (!isnan(place(chart, dot->value)))
			fprintf(chart->out, "<circle class=%s cx=%.2f%% cy=%d r=%d />",
				dot->outlier ? "outlier" : "dot", place(chart, dot->value), DOTS_Y,
				dot->outlier ? 3 : 2);
}

static void draw_box(const struct chart *chart, const char *class, double from, double to, int y,
		     int height)
{
	fprintf(chart->out, "<rect class=%s x=%.2f%% width=%.2f%% y=%d height=%d />", class,
		place(chart, fmin(from, to)), fabs(place(chart, to) - place(chart, from)),
		y - height / 2, height);
}

static void print_reading(const struct chart *chart, const struct chart_label *label,
			  const struct reading *reading, bool bar)
{
	const double x = place(chart, reading->value);

	begin_row(chart, label, 0);
	if (isnan(x)) {
		draw_absence(chart, reading->value, 0);
	} else {
		fprintf(chart->out, "<g class=s%zu>", svg_colour(reading->series));
		if (bar)
			draw_box(chart, "bar", 0, reading->value, POINT_Y, BAR_HEIGHT);
		draw_interval(chart, reading);
		draw_dots(chart, reading);
		if (!bar)
			svg_marker(chart->out, reading->series, x, "%", POINT_Y);
		fputs("</g>", chart->out);
	}
	end_row(chart, label);
}

void chart_point(const struct chart *chart, const struct chart_label *label,
		 const struct reading *reading)
{
	print_reading(chart, label, reading, false);
}

void chart_bar(const struct chart *chart, const struct chart_label *label,
	       const struct reading *reading)
{
	print_reading(chart, label, reading, true);
}

void chart_spreads(const struct chart *chart, const struct chart_label *label,
		   const struct reading *readings, size_t count)
{
	begin_row(chart, label, count * SPREAD_PITCH + SPREAD_MARGIN);
	for (size_t i = 0; i < count; i++) {
		const struct reading *reading = &readings[i];
		const double x = place(chart, reading->value);
		const double y = SPREAD_PITCH * ((double)i - (double)(count - 1) / 2);

		if (isnan(x)) {
			draw_absence(chart, reading->value, y);
			continue;
		}
		fprintf(chart->out, "<g class=s%zu>", svg_colour(reading->series));
		if (reading->dot_count > 1)
			draw_span(chart, "spread", fmax(reading->dots[0].value, chart->axis.low),
				  reading->dots[reading->dot_count - 1].value, y);
		svg_marker(chart->out, reading->series, x, "%", y);
		fputs("</g>", chart->out);
	}
	end_row(chart, label);
}

void chart_stack(const struct chart *chart, const struct chart_label *label, const double *parts)
{
	double ends[2] = { 0, 0 };
	bool known = false;

	begin_row(chart, label, 0);
	for (int fill = 0; fill < FILLS; fill++) {
		double *end = &ends[parts[fill] > 0];
		const char class[] = { 'f', (char)('0' + fill), '\0' };

		known = known || isfinite(parts[fill]);
		if (!isfinite(*end + parts[fill]) || parts[fill] == 0)
			continue;
		draw_box(chart, class, *end, *end + parts[fill], 0, STACK_HEIGHT);
		*end += parts[fill];
	}
	if (!known)
		draw_absence(chart, NAN, 0);
	end_row(chart, label);
}

void chart_stack_extend(const double *parts, struct extent *extent)
{
	double ends[2] = { 0, 0 };

	for (int fill = 0; fill < FILLS; fill++)
		if (isfinite(parts[fill]))
			extent_add(extent, ends[parts[fill] > 0] += parts[fill]);
}
