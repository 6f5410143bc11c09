/* The text of a saved mail or mailbox, without its MIME wrapping. Other text passes unchanged. */
#include "harness/import/readers.h"

#include <gmime/gmime.h>
#include <signal.h>
#include <string.h>

#include "lib/util/text.h"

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

/* A "From " alone will not do, since a mail that was saved by itself does not escape it. */
static bool starts_message(const struct text_lines *raw, size_t index)
{
	return text_starts(raw->items[index].text, "From ") && index + 1 < raw->count &&
	       is_header(raw->items[index + 1].text);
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
	struct error ignored;

	if (to_utf8)
		g_mime_stream_filter_add(GMIME_STREAM_FILTER(filtered), to_utf8);
	g_mime_data_wrapper_write_to_stream(g_mime_part_get_content(part), filtered);
	g_mime_stream_flush(filtered);
	if (textfile_read_memory(bytes->data, bytes->len, "", lines, &ignored))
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

/* GMime starts GPGME, which would leave SIGPIPE ignored. */
static void start_gmime(void)
{
	static bool started;
	struct sigaction before;

	if (started)
		return;
	sigaction(SIGPIPE, NULL, &before);
	g_mime_init();
	sigaction(SIGPIPE, &before, NULL);
	started = true;
}

static GMimeObject *parse(const struct message *message)
{
	g_autoptr(GString) joined = g_string_new("");
	AUTO_UNREF GMimeStream *stream = NULL;
	AUTO_UNREF GMimeParser *parser = NULL;

	for (size_t i = 0; i < message->count; i++)
		g_string_append_c(g_string_append(joined, message->lines[i].text), '\n');
	start_gmime();
	stream = g_mime_stream_mem_new_with_buffer(joined->str, joined->len);
	parser = g_mime_parser_new_with_stream(stream);
	return g_mime_parser_construct_part(parser, NULL);
}

/* Returns the first line that is outside MIME, such as that of a mail joined to this one. */
static size_t add_parts(struct message *message)
{
	AUTO_UNREF GMimeObject *top = parse(message);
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
