#include "harness/report/repeat.h"

#include <stdio.h>
#include <string.h>

#include "lib/util/text.h"

/* Even if each byte takes four characters, a piece of this many fits a line. */
#define PIECE_BYTES 15

static bool is_plain(char c)
{
	return c >= ' ' && c <= '~';
}

static char *quoted(const char *text, size_t length)
{
	AUTO_STRV struct strv parts = { 0 };
	bool plain = true;

	for (size_t i = 0; i < length; i++)
		plain = plain && is_plain(text[i]);
	if (plain) {
		strv_take(&parts, must(strndup(text, length)));
		return strv_join_words(&parts);
	}
	strv_add(&parts, "$'");
	for (size_t i = 0; i < length; i++)
		strv_addf(&parts, is_plain(text[i]) && !strchr("'\\", text[i]) ? "%c" : "\\x%02x",
			  (unsigned char)text[i]);
	strv_add(&parts, "'");
	return strv_join(&parts, "");
}

struct layout {
	FILE *out;
	size_t width;
	size_t column;
};

/* A backslash at a line's end joins the next line to it, even within a word. */
static void put_piece(struct layout *layout, const char *piece, bool starts_word)
{
	const bool spaced = starts_word && layout->column;

	if (layout->column + spaced + strlen(piece) + strlen(" \\") > layout->width) {
		fputs(starts_word ? " \\\n  " : "\\\n", layout->out);
		layout->column = starts_word ? 2 : 0;
	} else if (spaced) {
		layout->column += (size_t)fprintf(layout->out, " ");
	}
	layout->column += (size_t)fprintf(layout->out, "%s", piece);
}

static void put_word(struct layout *layout, const char *word)
{
	const size_t length = strlen(word);
	AUTO_FREE char *piece = quoted(word, length);

	if (strlen(piece) + strlen("   \\") <= layout->width) {
		put_piece(layout, piece, true);
		return;
	}
	for (size_t at = 0; at < length; at += PIECE_BYTES) {
		text_replace(&piece, quoted(word + at, min_u64(length - at, PIECE_BYTES)));
		put_piece(layout, piece, at == 0);
	}
}

/* A reader who pasted --wipe, or a device's real name, would lose their own disk of that name. */
static bool is_left_out(const char *word)
{
	return text_starts(word, "--out=") || text_starts(word, "--format=") ||
	       text_is(word, "--wipe") || text_is(word, "--resume");
}

char *repeat_command(const struct run *run, size_t width)
{
	AUTO_STRV struct strv words = { 0 };
	char *text;
	size_t size;
	struct layout layout = { .out = must(open_memstream(&text, &size)), .width = width };

	strv_extend(&words, &run->header.command);
	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.items[i];

		if (text_is(word, "--out") || text_is(word, "--format")) {
			i++;
		} else if (text_is(word, "--device") || text_starts(word, "--device=")) {
			put_word(&layout, "--device");
			put_word(&layout, "DEVICE");
			i += !strchr(word, '=');
		} else if (!is_left_out(word)) {
			put_word(&layout, word);
		}
	}
	fclose(layout.out);
	return must(text);
}
