/* The matrix of rows and loads, as a table whose cells are shaded by their Ratio. */
#include "harness/format/html/markup.h"
#include "lib/util/text.h"

/* So many columns fit a phone. A matrix with more wraps its rows, and each cell names its load. */
#define MOST_MATRIX_COLUMNS 6

/* The values at which the next shade begins. The shades differ in lightness. */
static const double shade_steps[] = { 1.1, 1.25, 1.5, 2, 3, 5 };

/* The shade goes by the value as it is printed, so that shade and digits agree. */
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
	else if (reading->baseline)
		fputs("<td class=base>", out);
	else
		fprintf(out, "<td class=h%zu>", shade_of(reading->value));
	html_element(out, "small", load);
	html_element(out, "b", reading->figure);
	html_element(out, "small", reading->details[0]);
	if (reading->details[1]) {
		html_element(
			out, reading->starved ? "small class=starved" : "small",
			intern_printf("%s%s", reading->starved ? "▼" : "", reading->details[1]));
		fprintf(out, "<i style=width:%.0f%%></i>", 100 * reading->share);
	}
	fputs("</td>", out);
}

void html_heat_map(const struct chart *chart, FILE *out)
{
	const bool wraps = chart->keys.count > MOST_MATRIX_COLUMNS;

	fprintf(out, "<table class=\"heat%s\"><thead><tr>", wraps ? " wraps" : "");
	html_element(out, "th scope=col", chart->corner);
	html_elements(out, "th scope=col", &chart->keys);
	fputs("</tr></thead><tbody>\n", out);
	for (size_t i = 0; i < chart->row_count; i++) {
		fputs("<tr>", out);
		html_element(out, "th scope=row", chart->rows[i].name);
		for (size_t k = 0; k < chart->rows[i].reading_count; k++)
			draw_heat_cell(&chart->rows[i].readings[k],
				       wraps ? chart->keys.items[k] : NULL, out);
		fputs("</tr>\n", out);
	}
	fprintf(out, "</tbody></table>\n<p class=scale><span class=h0>&lt; %g</span>",
		shade_steps[0]);
	for (size_t i = 0; i < COUNT_OF(shade_steps); i++)
		fprintf(out, "<span class=h%zu>≥ %g</span>", i + 1, shade_steps[i]);
	fputs("</p>\n", out);
}
