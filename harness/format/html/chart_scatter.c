#include "harness/format/html/chart_scatter.h"

#include <math.h>
#include <string.h>

#include "harness/format/html/markup.h"
#include "harness/format/html/svg.h"

/* In the picture's own units, which are about a pixel. */
#define WIDTH 360
#define HEIGHT 250
#define LEFT 44
#define RIGHT (WIDTH - 16)
#define TOP 22
#define BOTTOM (HEIGHT - 38)
#define MARKER_RADIUS 6
#define LETTER_WIDTH 6.6
#define LETTER_HEIGHT 12
#define RINGS 5

struct box {
	double x; /* of its middle */
	double y;
	double half_width;
	double half_height;
};

static double x_of(const struct axis *axis, double value)
{
	return LEFT + (RIGHT - LEFT) * axis_percent(axis, value) / 100;
}

static double y_of(const struct axis *axis, double value)
{
	return BOTTOM - (BOTTOM - TOP) * axis_percent(axis, value) / 100;
}

static void draw_frame(FILE *out, const struct axis *x_axis, const struct axis *y_axis)
{
	for (size_t i = 0; i < x_axis->tick_count; i++) {
		const double x = x_of(x_axis, x_axis->ticks[i]);

		fprintf(out, "<path class=grid d=\"M%.1f %dV%d\"/><text x=%.1f y=%d>%s</text>", x,
			TOP, BOTTOM, x, BOTTOM + 15, axis_label(x_axis->ticks[i]).text);
	}
	for (size_t i = 0; i < y_axis->tick_count; i++) {
		const double tick = y_axis->ticks[i];
		const double y = y_of(y_axis, tick);

		fprintf(out,
			"<path class=%s d=\"M%d %.1fH%d\"/><text class=left x=%d y=%.1f>%s×</text>",
			fabs(tick - 1) < 1e-9 ? "rule" : "grid", LEFT, y, RIGHT, LEFT - 6, y + 4,
			axis_label(tick).text);
	}
}

static bool is_free(const struct box *box, const struct box *taken, size_t count)
{
	if (box->x - box->half_width < LEFT || box->x + box->half_width > WIDTH ||
	    box->y - box->half_height < TOP - MARKER_RADIUS || box->y + box->half_height > BOTTOM)
		return false;
	for (const struct box *other = taken; other < taken + count; other++)
		if (fabs(box->x - other->x) < box->half_width + other->half_width &&
		    fabs(box->y - other->y) < box->half_height + other->half_height)
			return false;
	return true;
}

/* Tries the places around the marker, ever further out. Returns the ring, or -1 if all are taken.
 */
static int find_room(struct box *name, const struct box *marker, const struct box *taken,
		     size_t count)
{
	static const int ways[][2] = { { 1, 0 }, { -1, 0 }, { 1, -1 }, { -1, -1 },
				       { 1, 1 }, { -1, 1 }, { 0, -1 }, { 0, 1 } };

	for (int ring = 0; ring < RINGS; ring++) {
		for (size_t i = 0; i < COUNT_OF(ways); i++) {
			const double gap = MARKER_RADIUS + 2 + ring * LETTER_HEIGHT;

			name->x = marker->x + ways[i][0] * (gap + name->half_width);
			name->y = marker->y + ways[i][1] * (gap + name->half_height);
			if (is_free(name, taken, count))
				return ring + (i > 1);
		}
	}
	return -1;
}

/* `taken` starts with the markers. A name without room is left to the legend. */
static void draw_names(FILE *out, const struct scatter_point *points, size_t count,
		       struct box *taken)
{
	size_t taken_count = count;

	for (size_t i = 0; i < count; i++) {
		const struct box *marker = &taken[i];
		struct box name = { .half_width =
					    LETTER_WIDTH * (double)strlen(points[i].name.text) / 2,
				    .half_height = LETTER_HEIGHT / 2.0 };
		const int distance = find_room(&name, marker, taken, taken_count);

		if (distance < 0)
			continue;
		taken[taken_count++] = name;
		if (distance)
			fprintf(out, "<path class=leader d=\"M%.1f %.1fL%.1f %.1f\"/>", marker->x,
				marker->y,
				fmin(fmax(marker->x, name.x - name.half_width),
				     name.x + name.half_width),
				fmin(fmax(marker->y, name.y - name.half_height),
				     name.y + name.half_height));
		fprintf(out, "<text class=tag x=%.1f y=%.1f>", name.x, name.y + 4);
		html_text(out, points[i].name.text);
		fputs("</text>", out);
	}
}

void scatter_print(FILE *out, const struct scatter_point *points, size_t count,
		   const struct axis *x_axis, const char *x_title, const struct axis *y_axis,
		   const char *y_title)
{
	AUTO_FREE struct box *taken = xcalloc(2 * count, sizeof(*taken));

	fprintf(out,
		"<svg class=scatter viewBox=\"0 0 %d %d\" role=img aria-label=\"%s against %s\">",
		WIDTH, HEIGHT, y_title, x_title);
	draw_frame(out, x_axis, y_axis);
	fprintf(out, "<text x=%d y=%d>%s</text><text class=left x=%d y=10>%s</text>",
		(LEFT + RIGHT) / 2, HEIGHT - 5, x_title, LEFT - 6, y_title);
	for (size_t i = 0; i < count; i++) {
		const struct reading *y = &points[i].y;

		taken[i] = (struct box){ x_of(x_axis, points[i].x), y_of(y_axis, y->value),
					 MARKER_RADIUS, MARKER_RADIUS };
		if (!isnan(y_of(y_axis, y->low) + y_of(y_axis, y->high)))
			fprintf(out, "<path class=\"spread s%zu\" d=\"M%.1f %.1fV%.1f\"/>",
				svg_colour(y->series), taken[i].x, y_of(y_axis, y->low),
				y_of(y_axis, y->high));
	}
	draw_names(out, points, count, taken);
	for (size_t i = 0; i < count; i++)
		svg_marker(out, points[i].y.series, taken[i].x, "", taken[i].y);
	fputs("</svg>\n", out);
}
