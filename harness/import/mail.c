#include "harness/import/mail.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "lib/util/strv.h"
#include "lib/util/text.h"

#define DEEPEST_NESTING 256

enum encoding {
	ENCODING_UNSTATED,
	ENCODING_PLAIN,
	ENCODING_QUOTED,
	ENCODING_BASE64,
};

struct part {
	enum encoding encoding;
	bool unwanted;
	bool holds_message;
};

struct unwrapper {
	const struct text_lines *raw;
	struct text_lines *text;
	size_t at;
	struct strv boundaries; /* of the parts that are open, from the outside in */
};

static const char *line_at(const struct unwrapper *mail, size_t index)
{
	return index < mail->raw->count ? mail->raw->items[index].text : "";
}

static bool is_header(const char *line)
{
	size_t length = 0;

	while (isalnum((unsigned char)line[length]) || line[length] == '-')
		length++;
	return length && line[length] == ':';
}

static bool is_boundary(const struct unwrapper *mail, const char *line)
{
	for (size_t i = 0; text_starts(line, "--") && i < mail->boundaries.count; i++)
		if (text_starts(line + 2, mail->boundaries.items[i]))
			return true;
	return false;
}

/* "--BOUNDARY--" ends that part, and any inside it that were left open. */
static void close_parts(struct unwrapper *mail, const char *line)
{
	struct strv *open = &mail->boundaries;

	for (size_t i = open->count; i-- > 0;) {
		const char *boundary = open->items[i];

		if (!text_starts(line + 2, boundary) ||
		    !text_starts(line + 2 + strlen(boundary), "--"))
			continue;
		while (open->count > i)
			text_replace(&open->items[--open->count], NULL);
		return;
	}
}

static bool starts_message(const struct unwrapper *mail, size_t index)
{
	return text_starts(line_at(mail, index), "From ") && is_header(line_at(mail, index + 1));
}

static void add_boundary(struct unwrapper *mail, const char *header)
{
	const char *found = strcasestr(header, "boundary=");
	const char *value = found ? found + strlen("boundary=") : "";
	const bool quoted = *value == '"';
	const size_t length = strcspn(value + quoted, quoted ? "\"" : "; \t");

	if (length)
		strv_take(&mail->boundaries, must(strndup(value + quoted, length)));
}

/* A mail's HTML repeats its text, and would give every row twice. */
static void take_content_type(struct unwrapper *mail, const char *header, struct part *part)
{
	static const char *const unwanted[] = { "text/html", "image/", "pgp-", "pkcs7" };

	add_boundary(mail, header);
	part->holds_message = strcasestr(header, "message/rfc822");
	for (size_t i = 0; i < COUNT_OF(unwanted); i++)
		part->unwanted = part->unwanted || strcasestr(header, unwanted[i]);
}

static char *unfold(struct unwrapper *mail)
{
	AUTO_STRV struct strv pieces = { 0 };

	do
		strv_add(&pieces, line_at(mail, mail->at++));
	while (isblank((unsigned char)*line_at(mail, mail->at)));
	return strv_join(&pieces, "");
}

/* Pasted text may start with something like a header, so only the MIME headers are taken away. */
static struct part read_headers(struct unwrapper *mail)
{
	struct part part = { 0 };
	size_t body;

	mail->at += starts_message(mail, mail->at);
	for (body = mail->at; is_header(line_at(mail, mail->at));) {
		AUTO_FREE char *header = unfold(mail);

		if (strncasecmp(header, "Content-Type:", strlen("Content-Type:")) == 0)
			take_content_type(mail, header, &part);
		else if (strncasecmp(header, "Content-Transfer-Encoding:",
				     strlen("Content-Transfer-Encoding:")) == 0)
			part.encoding = strcasestr(header, "quoted-printable") ? ENCODING_QUOTED :
					strcasestr(header, "base64")	       ? ENCODING_BASE64 :
										 ENCODING_PLAIN;
		else if (!part.encoding && !mail->boundaries.count && !part.holds_message)
			continue;
		body = mail->at;
	}
	mail->at = body;
	return part;
}

/* An archive's web page may show a quoted-printable mail undecoded, and without its headers. */
static bool looks_quoted(const struct unwrapper *mail, size_t end)
{
	for (size_t i = mail->at; i < end; i++) {
		const char *line = line_at(mail, i);
		const char *tab = strstr(line, "=09");
		const char *escape = strrchr(line, '=');

		if ((tab && strstr(tab + 1, "=09")) || strstr(line, "=20=20") ||
		    (escape && text_is(escape, "=20") &&
		     (escape == line || !isalpha((unsigned char)escape[-1]))))
			return true;
	}
	return false;
}

/* Returns whether the line goes on in the next. */
static bool decode_quoted(const char *line, FILE *out)
{
	for (; *line; line++) {
		if (*line == '=' && !line[1 + strspn(line + 1, " \t")])
			return true;
		if (*line == '=' && isxdigit((unsigned char)line[1]) &&
		    isxdigit((unsigned char)line[2])) {
			const long byte = strtol((char[]){ line[1], line[2], '\0' }, NULL, 16);

			fputc(byte ? (int)byte : ' ', out);
			line += 2;
		} else {
			fputc(*line, out);
		}
	}
	return false;
}

static void add_quoted(struct unwrapper *mail, size_t end)
{
	while (mail->at < end) {
		const size_t number = mail->raw->items[mail->at].number;
		AUTO_FREE char *text = NULL;
		size_t size;
		FILE *out = must(open_memstream(&text, &size));

		while (decode_quoted(line_at(mail, mail->at++), out) && mail->at < end)
			continue;
		fputc('\n', out);
		fclose(out);
		text_lines_split(mail->text, must(text), number);
	}
}

static void add_base64(struct unwrapper *mail, size_t end)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	const size_t number = mail->raw->items[mail->at].number;
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));
	uint32_t bits = 0;
	uint32_t bit_count = 0;

	for (; mail->at < end; mail->at++) {
		for (const char *c = line_at(mail, mail->at); *c && strchr(digits, *c); c++) {
			bits = (bits << 6 | (uint32_t)(strchr(digits, *c) - digits)) & 0xffff;
			bit_count += 6;
			if (bit_count >= 8) {
				bit_count -= 8;
				fputc((int)(bits >> bit_count & 0xff), out);
			}
		}
	}
	fclose(out);
	/* Anything with a zero byte is no text. */
	if (strlen(must(text)) == size)
		text_lines_split(mail->text, text, number);
}

static void add_body(struct unwrapper *mail, const struct part *part)
{
	size_t end = mail->at;

	while (end < mail->raw->count && !is_boundary(mail, line_at(mail, end)) &&
	       !starts_message(mail, end))
		end++;
	if (part->unwanted || mail->at >= end)
		mail->at = end;
	else if (part->encoding == ENCODING_BASE64)
		add_base64(mail, end);
	else if (part->encoding == ENCODING_QUOTED || (!part->encoding && looks_quoted(mail, end)))
		add_quoted(mail, end);
	for (; mail->at < end; mail->at++)
		*ARRAY_PUSH(mail->text->items, mail->text->count) =
			(struct text_line){ xstrdup(line_at(mail, mail->at)),
					    mail->raw->items[mail->at].number };
}

static int add_part(struct unwrapper *mail, struct error *err)
{
	const struct part part = read_headers(mail);

	if (mail->boundaries.count > DEEPEST_NESTING)
		return fail(err, "MIME parts are nested more than %d deep", DEEPEST_NESTING);
	if (part.holds_message) {
		mail->at += !*line_at(mail, mail->at);
		return 0;
	}
	add_body(mail, &part);
	if (mail->text->count > MOST_LINES)
		return fail(err, "once decoded, there are more than %d lines", MOST_LINES);
	if (is_boundary(mail, line_at(mail, mail->at)))
		close_parts(mail, line_at(mail, mail->at++));
	return 0;
}

int mail_unwrap(const struct text_lines *raw, const char *name, struct text_lines *text,
		struct error *err)
{
	struct unwrapper mail = { .raw = raw, .text = text };
	int result = 0;

	while (mail.at < raw->count && result == 0) {
		const size_t number = raw->items[mail.at].number;

		if (add_part(&mail, err))
			result = fail_within(err, "%s:%zu", name, number);
	}
	strv_free(&mail.boundaries);
	return result;
}
