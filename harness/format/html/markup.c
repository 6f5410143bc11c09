#include "harness/format/html/markup.h"

#include <glib.h>
#include <string.h>

#include "lib/util/text.h"

/* So many series have a marker of their own. Later ones repeat them. */
#define SVG_MARKERS 12

void html_text(FILE *out, const char *text)
{
	AUTO_FREE char *escaped = g_markup_escape_text(intern_printable(text), -1);

	fputs(escaped, out);
}

void html_element(FILE *out, const char *tag, const char *text)
{
	if (!text)
		return;
	fprintf(out, "<%s>", tag);
	html_text(out, text);
	fprintf(out, "</%.*s>", (int)strcspn(tag, " "), tag);
}

void html_elements(FILE *out, const char *tag, const struct strv *texts)
{
	for (size_t i = 0; i < texts->count; i++)
		html_element(out, tag, texts->items[i]);
}

/* Circle, square, triangle, diamond, upturned triangle and cross, of about one weight. */
static const char *const shapes[SVG_MARKERS / 2] = {
	"M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0",
	"M-4-4h8v8h-8z",
	"M0-5l5 9h-10z",
	"M0-5.5l5 5.5l-5 5.5l-5-5.5z",
	"M0 5l5-9h-10z",
	"M-1.5-5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z",
};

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
