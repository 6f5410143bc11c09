#include "harness/format/html/markup.h"

#include <string.h>

#include "lib/util/text.h"

void html_text(FILE *out, const char *text)
{
	static const char special[] = "&<>\"'";
	static const char *const entities[] = { "&amp;", "&lt;", "&gt;", "&quot;", "&#39;" };
	AUTO_FREE char *printable = text_printable(text);

	for (const char *at = printable; *at; at++) {
		const char *found = strchr(special, *at);

		if (found)
			fputs(entities[found - special], out);
		else
			fputc(*at, out);
	}
}

void html_element(FILE *out, const char *tag, const char *text)
{
	fprintf(out, "<%s>", tag);
	html_text(out, text);
	fprintf(out, "</%.*s>", (int)strcspn(tag, " "), tag);
}

void html_elementf(FILE *out, const char *tag, const char *format, ...)
{
	AUTO_FREE char *text = NULL;
	va_list args;

	va_start(args, format);
	text = xvprintf(format, args);
	va_end(args);
	html_element(out, tag, text);
}

void html_elements(FILE *out, const char *tag, const struct strv *texts)
{
	for (size_t i = 0; i < texts->count; i++)
		html_element(out, tag, texts->items[i]);
}

void html_table_row(FILE *out, const struct strv *cells, const char *alignments, bool titles)
{
	fputs("<tr>", out);
	for (size_t i = 0; i < cells->count; i++) {
		const char *name = titles ? "th scope=col" : i ? "td" : "th scope=row";
		AUTO_FREE char *tag =
			xprintf("%s%s", name, i && alignments[i] == 'l' ? " class=words" : "");
		AUTO_FREE char *text = xstrdup(cells->items[i]);

		html_element(out, tag, text_trim(text));
	}
	fputs("</tr>\n", out);
}

void html_sheet(FILE *out, const struct sheet *sheet)
{
	fputs("<div class=scroll><table class=figures>\n", out);
	for (size_t i = 0; i < sheet->row_count; i++)
		html_table_row(out, &sheet->rows[i], sheet->alignments, i == 0);
	fputs("</table></div>\n", out);
}
