/* A mail for a list, as "git send-email" takes it: ASCII without tabs, in 72 columns. */
#include <glib.h>
#include <string.h>

#include "harness/format/formats.h"
#include "harness/format/layout.h"
#include "lib/util/intern.h"

#define WIDTH 72
#define LONGEST_NAME (WIDTH - 8)
#define SUBJECT "Subject: [BENCHMARK] contest: "

/* "=?" would start an encoded word, which a mailer would turn into other text. */
static void print_subject(const struct strv *titles, FILE *out)
{
	AUTO_FREE char *subject = NULL;

	for (size_t i = 0; i < titles->count; i++) {
		text_replace(&subject, text_ascii(titles->items[i]));
		if (strlen(SUBJECT) + strlen(subject) <= WIDTH && !strstr(subject, "=?"))
			break;
	}
	fprintf(out, SUBJECT "%s\n", subject ? subject : "no samples");
}

/* A name too long for a line of its own loses its middle, and is told apart by a digest. */
static char *name_shown(const char *name)
{
	char *shown = text_ascii(name);
	const size_t length = strlen(shown);

	if (length > LONGEST_NAME)
		text_replace(&shown, xprintf("%.*s...%s#%04x", LONGEST_NAME / 2, shown,
					     shown + length - (LONGEST_NAME / 2 - 3),
					     g_str_hash(name) % 0xfff1));
	return shown;
}

/* Remarks go beneath the table, since there is no room beside the rows. */
static void add_remarks(struct layout *layout, const struct text_table *table)
{
	AUTO_STRV struct strv remarks = { 0 };

	for (size_t i = 0; i < table->remarks.count; i++)
		if (*table->remarks.items[i])
			strv_addf(&remarks, "%s (%s)", table->rows[i + 1].items[0],
				  table->remarks.items[i]);
	if (remarks.count)
		layout_paragraph(layout, intern_printf("Remarks: %s.", intern_join(&remarks, ", ")),
				 "  ");
}

static void add_main_table(struct layout *layout, const struct text_table *table, const void *arg)
{
	AUTO_TEXT_TABLE struct text_table shown = { .main = true };

	(void)arg;
	for (size_t x = 0; x < table->column_count; x++)
		text_table_add_column(&shown, table->rows[0].items[x], table->columns[x]);
	for (size_t y = 1; y < table->row_count; y++) {
		struct strv *cells = text_table_add_row(&shown);

		strv_take(cells, name_shown(table->rows[y].items[0]));
		for (size_t x = 1; x < table->column_count; x++)
			strv_addf(cells, table->columns[x].bracketed ? "[%s]" : "%s",
				  table->rows[y].items[x]);
	}
	layout_table(layout, &shown);
	add_remarks(layout, table);
}

static void add_heading(struct layout *layout, const struct section *section)
{
	layout_paragraph(layout, intern_printf("%s:", section->title), "");
	if (section->detail)
		layout_paragraph(layout, section->detail, "");
}

/* git send-email copies the mail to whoever "Cc:" or "Acked-by:" names; "From " starts a mail. */
static bool means_more_than_text(const char *line)
{
	const size_t tag = strcspn(line, ": ");

	if (line[tag] != ':')
		return text_starts(line, "From ");
	return strncasecmp(line, "cc:", 3) == 0 ||
	       (tag > 3 && strncasecmp(line + tag - 3, "-by", 3) == 0);
}

/* A single word may still be too wide. */
static void print_line(const char *rest, FILE *out)
{
	do {
		const char *indent = means_more_than_text(rest) ? " " : "";
		const size_t length = strnlen(rest, WIDTH - strlen(indent));

		fprintf(out, "%s%.*s\n", indent, (int)length, rest);
		rest += length;
	} while (*rest);
}

static void draw(const struct document *document, FILE *out)
{
	AUTO_LAYOUT struct layout layout = { .width = WIDTH, .table_width = WIDTH, .ascii = true };

	for (size_t i = 0; i < document->reply_headers.count; i++)
		fprintf(out, "%s\n", document->reply_headers.items[i]);
	if (!document->reply_headers.count)
		print_subject(&document->titles, out);
	fputc('\n', out);
	layout_document(&layout, document,
			&(struct layout_style){ add_heading, add_main_table, NULL });
	for (size_t i = 0; i < layout.lines.count; i++)
		print_line(layout.lines.items[i], out);
}

const struct format format_mail = {
	.name = "mail",
	.summary = "the same as a mail for git send-email",
	.draw = draw,
	.medium = MEDIUM_POST,
};
