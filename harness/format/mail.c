/* A mail for a list, as "git send-email" takes it: ASCII without tabs, in 72 columns. */
#include <string.h>

#include "harness/format/formats.h"
#include "harness/format/layout.h"
#include "lib/util/text.h"

#define SUBJECT "Subject: [BENCHMARK] contest: "

/* "=?" would start an encoded word, which a mailer would turn into other text. */
static void print_subject(const struct strv *titles, FILE *out)
{
	AUTO_FREE char *subject = NULL;

	for (size_t i = 0; i < titles->count; i++) {
		text_replace(&subject, text_ascii(titles->items[i]));
		if (strlen(SUBJECT) + strlen(subject) <= MAIL_WIDTH && !strstr(subject, "=?"))
			break;
	}
	fprintf(out, SUBJECT "%s\n", subject ? subject : "no samples");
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

/* Such a line is indented. A table's row keeps its width, by losing a space behind its name. */
static void print_line(const char *line, FILE *out)
{
	const char *gap = strstr(line, "  ");

	if (!means_more_than_text(line))
		fprintf(out, "%s\n", line);
	else if (gap)
		fprintf(out, " %.*s%s\n", (int)(gap - line), line, gap + 1);
	else if (strlen(line) < MAIL_WIDTH)
		fprintf(out, " %s\n", line);
	else
		fprintf(out, " %.*s\n %s\n", (int)strcspn(line, " :"), line,
			line + strcspn(line, " :"));
}

static void draw(const struct document *document, FILE *out)
{
	AUTO_LAYOUT struct layout layout = { .width = MAIL_WIDTH,
					     .table_width = MAIL_WIDTH,
					     .ascii = true };

	for (size_t i = 0; i < document->reply_headers.count; i++)
		fprintf(out, "%s\n", document->reply_headers.items[i]);
	if (!document->reply_headers.count)
		print_subject(&document->titles, out);
	fputc('\n', out);
	layout_document(&layout, document);
	for (size_t i = 0; i < layout.lines.count; i++)
		print_line(layout.lines.items[i], out);
}

const struct format format_mail = {
	.name = "mail",
	.summary = "the same as a mail for git send-email",
	.draw = draw,
	.medium = MEDIUM_POST,
};
