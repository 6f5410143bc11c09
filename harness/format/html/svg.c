#include "harness/format/html/svg.h"

/* Circle, square, triangle, diamond, upturned triangle and cross, of about one weight. */
static const char *const shapes[SVG_MARKERS / 2] = {
	"M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0",
	"M-4-4h8v8h-8z",
	"M0-5l5 9h-10z",
	"M0-5.5l5 5.5l-5 5.5l-5-5.5z",
	"M0 5l5-9h-10z",
	"M-1.5-5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z",
};

void svg_define_patterns(FILE *out)
{
	static const char *const strokes[FILLS] = {
		[FILL_STRIPED] = "M3 0v6",
		[FILL_DOTTED] = "M2 3h2",
		[FILL_CROSSED] = "M3 0v6M0 3h6",
	};

	fputs("<svg class=patterns aria-hidden=true><defs>", out);
	for (int fill = 0; fill < FILLS; fill++)
		if (strokes[fill])
			fprintf(out,
				"<pattern id=fill%d width=6 height=6 patternUnits=userSpaceOnUse "
				"patternTransform=\"rotate(45)\"><rect width=6 height=6 />"
				"<path d=\"%s\"/></pattern>",
				fill, strokes[fill]);
	fputs("</defs></svg>\n", out);
}

/* A hollow shape gets another colour than the same one filled. */
size_t svg_colour(size_t series)
{
	return (series + series / COUNT_OF(shapes)) % COUNT_OF(shapes);
}

/* A path knows no percentages, but an <svg> around it does. */
void svg_marker(FILE *out, size_t series, double x, const char *unit, double y)
{
	fprintf(out, "<svg class=\"marker s%zu%s\" x=%.2f%s y=%.1f><path d=\"%s\"/></svg>",
		svg_colour(series), series % SVG_MARKERS < COUNT_OF(shapes) ? "" : " hollow", x,
		unit, y, shapes[series % COUNT_OF(shapes)]);
}

void svg_marker_key(FILE *out, size_t series)
{
	fputs("<svg class=key aria-hidden=true>", out);
	svg_marker(out, series, 6, "", 6);
	fputs("</svg>", out);
}

void svg_fill_key(FILE *out, enum fill fill)
{
	fprintf(out,
		"<svg class=\"key wide\" aria-hidden=true><rect class=f%d width=22 height=12 "
		"/></svg>",
		(int)fill);
}
