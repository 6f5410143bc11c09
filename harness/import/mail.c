/* The text of a saved mail or mailbox, without its MIME wrapping. Other text passes unchanged. */
#include "harness/import/readers.h"

#include <gmime/gmime.h>
#include <signal.h>
#include <string.h>

#include "harness/import/input.h"
#include "lib/util/text.h"

/* The date in the "From " line of each patch that git writes. */
#define GIT_DATE " Mon Sep 17 00:00:00 2001"
#define AUTO_UNREF __attribute__((cleanup(unref_at)))

/* One message of a mailbox, or a whole file that is none. */
struct message {
	const struct text_line *lines;
	size_t count;
	size_t line; /* in which the latest part starts */
	int64_t offset; /* of that line in the message */
	struct text_lines *text;
};

static void unref_at(void *pointer_to_object)
{
	g_clear_object((GObject **)pointer_to_object);
}

static bool is_header(const char *line)
{
	const size_t length = strspn(line, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-");

	return length && line[length] == ':';
}

/*
 * A "From " alone will not do, since a mail that was saved by itself does not escape it. A patch is
 * part of a mail, unless the file starts with one.
 */
static bool starts_message(const struct text_lines *raw, size_t index)
{
	const char *line = raw->items[index].text;

	return text_starts(line, "From ") && index + 1 < raw->count &&
	       is_header(raw->items[index + 1].text) &&
	       (!text_ends(line, GIT_DATE) || text_ends(raw->items[0].text, GIT_DATE));
}

/* Pasted text may start with something like a header, such as "io_load:". */
static bool declares_mime(const struct message *message)
{
	for (size_t i = 0; i < message->count && *message->lines[i].text; i++) {
		const char *line = message->lines[i].text;
		AUTO_FREE char *name = must(strndup(line, strcspn(line, ":")));

		if (text_names_any(name, "Content-Type Content-Transfer-Encoding"))
			return true;
	}
	return false;
}

static void add_line(struct message *message, const char *text, size_t index)
{
	*ARRAY_PUSH(message->text->items, message->text->count) =
		(struct text_line){ xstrdup(text),
				    message->lines[min_u64(index, message->count - 1)].number };
}

static void find_line(struct message *message, int64_t offset)
{
	while (message->offset < offset && message->line < message->count)
		message->offset += (int64_t)strlen(message->lines[message->line++].text) + 1;
}

/* A part that is no text gives no lines. */
static void decode(GMimePart *part, struct text_lines *lines)
{
	const char *charset =
		g_mime_object_get_content_type_parameter(GMIME_OBJECT(part), "charset");
	AUTO_UNREF GMimeStream *memory = g_mime_stream_mem_new();
	AUTO_UNREF GMimeStream *filtered = g_mime_stream_filter_new(memory);
	AUTO_UNREF GMimeFilter *to_utf8 =
		charset ? g_mime_filter_charset_new(charset, "UTF-8") : NULL;
	const GByteArray *bytes = g_mime_stream_mem_get_byte_array(GMIME_STREAM_MEM(memory));

	if (to_utf8)
		g_mime_stream_filter_add(GMIME_STREAM_FILTER(filtered), to_utf8);
	g_mime_data_wrapper_write_to_stream(g_mime_part_get_content(part), filtered);
	g_mime_stream_flush(filtered);
	if (textfile_read_memory(bytes->data, bytes->len, "", lines, IGNORED_ERROR))
		text_lines_free(lines);
}

static void add_content(struct message *message, GMimePart *part)
{
	const GMimeContentEncoding encoding = g_mime_part_get_content_encoding(part);
	AUTO_TEXT_LINES struct text_lines lines = { 0 };

	decode(part, &lines);
	find_line(message,
		  g_mime_data_wrapper_get_stream(g_mime_part_get_content(part))->bound_start);
	for (size_t i = 0, at = message->line;
	     i < lines.count && message->text->count <= MOST_LINES; i++) {
		add_line(message, lines.items[i].text, at);
		while (encoding == GMIME_CONTENT_ENCODING_QUOTEDPRINTABLE && at < message->count &&
		       text_ends(message->lines[at].text, "="))
			at++;
		at += encoding != GMIME_CONTENT_ENCODING_BASE64;
	}
}

/* A mail's HTML repeats its text, and would give every row twice. */
static void add_part(struct message *message, GMimeObject *part)
{
	if (GMIME_IS_MULTIPART(part)) {
		for (int i = 0; i < g_mime_multipart_get_count(GMIME_MULTIPART(part)); i++)
			add_part(message, g_mime_multipart_get_part(GMIME_MULTIPART(part), i));
	} else if (GMIME_IS_MESSAGE_PART(part)) {
		GMimeMessage *inner = g_mime_message_part_get_message(GMIME_MESSAGE_PART(part));

		add_part(message, inner ? g_mime_message_get_mime_part(inner) : NULL);
	} else if (GMIME_IS_PART(part) && g_mime_part_get_content(GMIME_PART(part)) &&
		   !g_mime_content_type_is_type(g_mime_object_get_content_type(part), "text",
						"html")) {
		add_content(message, GMIME_PART(part));
	}
}

/* GMime starts GPGME, which would leave SIGPIPE ignored. Calls after the first only count. */
static void start_gmime(void)
{
	struct sigaction before;

	sigaction(SIGPIPE, NULL, &before);
	g_mime_init();
	sigaction(SIGPIPE, &before, NULL);
}

static GMimeParser *parser_of(const struct message *message)
{
	g_autoptr(GString) joined = g_string_new("");
	AUTO_UNREF GMimeStream *stream = NULL;

	for (size_t i = 0; i < message->count; i++)
		g_string_append_c(g_string_append(joined, message->lines[i].text), '\n');
	start_gmime();
	stream = g_mime_stream_mem_new_with_buffer(joined->str, joined->len);
	return g_mime_parser_new_with_stream(stream);
}

/* Returns the first line that is outside MIME, such as that of a mail joined to this one. */
static size_t add_parts(struct message *message)
{
	AUTO_UNREF GMimeParser *parser = parser_of(message);
	AUTO_UNREF GMimeObject *top = g_mime_parser_construct_part(parser, NULL);
	size_t first = message->count;

	if (!top || (GMIME_IS_MULTIPART(top) && !g_mime_multipart_get_count(GMIME_MULTIPART(top))))
		return 0;
	add_part(message, top);
	if (GMIME_IS_MULTIPART(top))
		for (const char *c = g_mime_multipart_get_epilogue(GMIME_MULTIPART(top)); c && *c;
		     c++)
			first -= *c == '\n' && first;
	return first;
}

int mail_unwrap(const struct text_lines *raw, const char *name, struct text_lines *text,
		struct error *err)
{
	for (size_t start = 0, end; start < raw->count; start = end) {
		struct message message = { .text = text };

		start += starts_message(raw, start);
		for (end = start + 1; end < raw->count && !starts_message(raw, end); end++)
			continue;
		message.lines = &raw->items[start];
		message.count = end - start;
		for (size_t i = declares_mime(&message) ? add_parts(&message) : 0;
		     i < message.count; i++)
			add_line(&message, message.lines[i].text, i);
		if (text->count > MOST_LINES)
			return fail(err, "%s:%zu: once decoded, there are more than %d lines", name,
				    message.lines->number, MOST_LINES);
	}
	return 0;
}

/* GMime's parser would respell an id that breaks the rules, and then no mailer would find it. */
static void add_ids(GMimeMessage *mail, const char *name, struct strv *ids)
{
	GMimeHeader *header = g_mime_header_list_get_header(
		g_mime_object_get_header_list(GMIME_OBJECT(mail)), name);
	/* A comment, an id, or an id without its brackets that is the whole value. */
	g_autoptr(GRegex) regex = must(
		g_regex_new("\\([^()]*\\)|<((?:\"[^\"]*\"|[^<>])++)>|^\\s*([^\\s<]+@[^\\s<]+)\\s*$",
			    G_REGEX_RAW, 0, NULL));
	g_autoptr(GMatchInfo) match = NULL;

	g_regex_match(regex, header ? g_mime_header_get_raw_value(header) : "", 0, &match);
	for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
		g_autofree char *id = g_match_info_expand_references(match, "<\\1\\2>", NULL);
		g_auto(GStrv) folded = g_regex_split_simple("\n\\s*", id, G_REGEX_RAW, 0);
		g_autofree char *whole = g_strjoinv("", folded);

		if (!text_is(whole, "<>"))
			strv_take(ids, text_printable(whole));
	}
}

static void add_subject(const char *subject, struct strv *headers)
{
	AUTO_FREE char *plain = xstrdup(subject);
	AUTO_FREE char *text = text_printable(text_trim(g_strdelimit(plain, "\t\r\n", ' ')));
	AUTO_UNREF GMimeMessage *reply = g_mime_message_new(false);
	GMimeHeaderList *list = g_mime_object_get_header_list(GMIME_OBJECT(reply));

	if (strncasecmp(text, "Re:", 3) != 0)
		text_replace(&text, xprintf("Re: %s", text));
	g_mime_message_set_subject(reply, text, "UTF-8");
	strv_take(headers,
		  text_trim(xprintf("Subject:%s",
				    g_mime_header_get_raw_value(
					    g_mime_header_list_get_header(list, "Subject")))));
}

/* RFC 5322, 3.6.4. */
static void add_thread(GMimeMessage *mail, struct strv *headers)
{
	AUTO_STRV struct strv own = { 0 };
	AUTO_STRV struct strv ids = { 0 };

	add_ids(mail, "Message-ID", &own);
	add_ids(mail, "References", &ids);
	if (!ids.count)
		add_ids(mail, "In-Reply-To", &ids);
	if (!own.count)
		return;
	strv_add(&ids, own.items[0]);
	strv_addf(headers, "In-Reply-To: %s", own.items[0]);
	strv_addf(headers, "References: %s", intern_join(&ids, "\n "));
}

int mail_reply_headers(const char *path, struct strv *headers, struct error *err)
{
	AUTO_TEXT_LINES struct text_lines raw = { 0 };
	AUTO_UNREF GMimeParser *parser = NULL;
	AUTO_UNREF GMimeMessage *mail = NULL;
	size_t start = 0;

	if (textfile_read(path, &raw, err))
		return -1;
	while (start < raw.count && !*text_trim(raw.items[start].text))
		start++;
	/* Only a mailbox holds further mails. */
	if (start < raw.count && text_starts(raw.items[start].text, "From "))
		for (size_t i = ++start; i < raw.count; i++)
			start = starts_message(&raw, i) ? i + 1 : start;
	if (start < raw.count) {
		parser = parser_of(&(struct message){ .lines = &raw.items[start],
						      .count = raw.count - start });
		mail = g_mime_parser_construct_message(parser, NULL);
	}
	if (!mail || !g_mime_message_get_subject(mail))
		return fail(err, "%s has no Subject; save the mail with its headers", path);
	add_subject(g_mime_message_get_subject(mail), headers);
	add_thread(mail, headers);
	return 0;
}
