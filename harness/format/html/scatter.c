/* Two figures against each other, with their intervals, and each point's name beside it. */
#include <string.h>

#include "harness/format/html/axis.h"
#include "harness/format/html/markup.h"

/* In the picture's own units, which are about a pixel. */
#define WIDTH 360
#define HEIGHT 250
#define LEFT 44
#define RIGHT (WIDTH - 16)
#define TOP 22
#define BOTTOM (HEIGHT - 38)
#define MARKER_RADIUS 6
#define LINE_RADIUS 2
#define LETTER_WIDTH 6.6
#define LETTER_HEIGHT 13
#define RINGS 6
#define ROOM_FOR_NAMES 1.15
#define WIDEST_LINEAR_FACTOR 10
/* A marker, two intervals, the line from the point before, and a name. */
#define BOXES_PER_POINT 5
/* More would hide each other, and take long to place. */
#define MOST_NAMES 60

struct box {
	double x; /* of its middle */
	double y;
	double half_width;
	double half_height;
};

struct scatter {
	struct axis x;
	struct axis y;
	struct box *taken; /* first the markers, in the order of the rows */
	size_t taken_count;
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
	html_text(out, chart->keys[0].name);
	fprintf(out, "</text><text x=%d y=%d>", (LEFT + RIGHT) / 2, HEIGHT - 5);
	html_text(out, chart->keys[1].name);
	fputs("</text>", out);
}

static void draw_interval(struct scatter *scatter, size_t series, double x1, double y1, double x2,
			  double y2)
{
	if (isnan(x1 + y1 + x2 + y2))
		return;
	fprintf(scatter->out, "<path class=\"spread s%zu\" d=\"M%.1f %.1fL%.1f %.1f\"/>",
		svg_colour(series), x1, y1, x2, y2);
	scatter->taken[scatter->taken_count++] =
		(struct box){ (x1 + x2) / 2, (y1 + y2) / 2, fabs(x2 - x1) / 2 + LINE_RADIUS,
			      fabs(y2 - y1) / 2 + LINE_RADIUS };
}

static bool is_free(const struct scatter *scatter, const struct box *box)
{
	if (box->x - box->half_width < LEFT || box->x + box->half_width > WIDTH ||
	    box->y - box->half_height < TOP - MARKER_RADIUS || box->y + box->half_height > BOTTOM)
		return false;
	for (size_t i = 0; i < scatter->taken_count; i++) {
		const struct box *other = &scatter->taken[i];

		if (fabs(box->x - other->x) < box->half_width + other->half_width &&
		    fabs(box->y - other->y) < box->half_height + other->half_height)
			return false;
	}
	return true;
}

/* Tries the places around the marker, ever further out. Returns false if all are taken. */
static bool find_room(const struct scatter *scatter, const struct box *marker, struct box *name)
{
	static const int ways[][2] = { { 1, -1 }, { -1, -1 }, { 1, 1 },	 { -1, 1 },
				       { 1, 0 },  { -1, 0 },  { 0, -1 }, { 0, 1 } };

	for (int ring = 0; ring < RINGS; ring++) {
		for (size_t i = 0; i < COUNT_OF(ways); i++) {
			const double gap = MARKER_RADIUS + 1 + ring * LETTER_HEIGHT;

			name->x = marker->x + ways[i][0] * (gap + name->half_width);
			name->y = marker->y + ways[i][1] * (gap + name->half_height);
			if (is_free(scatter, name))
				return true;
		}
	}
	return false;
}

/* A name without room is left to the legend. */
static void draw_name(struct scatter *scatter, const struct box *marker, const char *text)
{
	struct box name = { .half_width = LETTER_WIDTH * (double)strlen(text) / 2,
			    .half_height = LETTER_HEIGHT / 2.0 };

	if (!*text || !find_room(scatter, marker, &name))
		return;
	scatter->taken[scatter->taken_count++] = name;
	fprintf(scatter->out, "<path class=leader d=\"M%.1f %.1fL%.1f %.1f\"/>", marker->x,
		marker->y,
		fmin(fmax(marker->x, name.x - name.half_width), name.x + name.half_width),
		fmin(fmax(marker->y, name.y - name.half_height), name.y + name.half_height));
	fprintf(scatter->out, "<text class=tag x=%.1f y=%.1f>", name.x, name.y + 4);
	html_text(scatter->out, text);
	fputs("</text>", scatter->out);
}

static struct axis x_axis_of(const struct chart *chart)
{
	struct extent extent = extent_empty();

	for (size_t i = 0; i < chart->row_count; i++)
		extent_add_reading(&extent, &chart->rows[i].readings[1], false);
	if (chart->joined && extent.low > 0 && extent.high > WIDEST_LINEAR_FACTOR * extent.low)
		return axis_logarithmic(extent);
	extent.high *= ROOM_FOR_NAMES;
	return axis_linear(extent);
}

static struct axis y_axis_of(const struct chart *chart)
{
	struct extent extent = chart->room;

	if (chart->goal > 0)
		extent_add(&extent, chart->goal);
	return axis_logarithmic(extent);
}

void html_scatter(const struct chart *chart, FILE *out)
{
	AUTO_FREE struct box *boxes =
		xcalloc(BOXES_PER_POINT * chart->row_count + 1, sizeof(*boxes));
	struct scatter scatter = { x_axis_of(chart), y_axis_of(chart), boxes, chart->row_count,
				   out };

	fprintf(out, "<svg class=scatter viewBox=\"0 0 %d %d\" role=img>", WIDTH, HEIGHT);
	draw_frame(&scatter, chart);
	/* No name is to lie across the goal's line, or else the stronger one. */
	boxes[scatter.taken_count++] =
		(struct box){ 0, y_of(&scatter, chart->goal > 0 ? chart->goal : chart->rule), WIDTH,
			      0 };
	for (size_t i = 0; i < chart->row_count; i++) {
		const struct reading *y = &chart->rows[i].readings[0];
		const struct reading *x = &chart->rows[i].readings[1];

		boxes[i] = (struct box){ x_of(&scatter, x->value), y_of(&scatter, y->value),
					 MARKER_RADIUS, MARKER_RADIUS };
		draw_interval(&scatter, y->series, boxes[i].x, y_of(&scatter, y->low), boxes[i].x,
			      y_of(&scatter, y->high));
		draw_interval(&scatter, y->series, x_of(&scatter, x->low), boxes[i].y,
			      x_of(&scatter, x->high), boxes[i].y);
		if (chart->joined && i && chart->rows[i - 1].series == chart->rows[i].series)
			draw_interval(&scatter, y->series, boxes[i - 1].x, boxes[i - 1].y,
				      boxes[i].x, boxes[i].y);
	}
	for (size_t i = 0; i < chart->row_count && i < MOST_NAMES; i++)
		draw_name(&scatter, &boxes[i], chart->rows[i].name);
	for (size_t i = 0; i < chart->row_count; i++)
		svg_marker(out, chart->rows[i].series, boxes[i].x, "", boxes[i].y);
	fputs("</svg>\n", out);
}
