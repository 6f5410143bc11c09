#include "lib/util/strv.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void strv_take(struct strv *list, char *text)
{
	list->items = must(reallocarray(list->items, list->count + 2, sizeof(*list->items)));
	list->items[list->count++] = text;
	list->items[list->count] = NULL;
}

void strv_add(struct strv *list, const char *text)
{
	strv_take(list, xstrdup(text));
}

void strv_addf(struct strv *list, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	strv_take(list, xvprintf(format, args));
	va_end(args);
}

void strv_add_once(struct strv *list, const char *text)
{
	if (!strv_has(list, text))
		strv_add(list, text);
}

void strv_extend(struct strv *list, const struct strv *more)
{
	for (size_t i = 0; i < more->count; i++)
		strv_add(list, more->items[i]);
}

bool strv_has(const struct strv *list, const char *text)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->items[i], text) == 0)
			return true;
	return false;
}

char *strv_join(const struct strv *list, const char *separator)
{
	char *text;
	size_t length;
	FILE *out = must(open_memstream(&text, &length));

	for (size_t i = 0; i < list->count; i++)
		fprintf(out, "%s%s", i ? separator : "", list->items[i]);
	fclose(out);
	return must(text);
}

char *strv_join_prose(const struct strv *list)
{
	const struct strv most = { list->items, list->count - (list->count > 1) };
	AUTO_FREE char *text = strv_join(&most, ", ");

	return list->count > 1 ? xprintf("%s and %s", text, list->items[most.count]) :
				 xstrdup(text);
}

void strv_free(struct strv *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct strv){ 0 };
}

void strv_split(struct strv *list, const char *text, const char *separators)
{
	for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
		const size_t length = strcspn(text, separators);

		strv_take(list, must(strndup(text, length)));
		text += length;
	}
}

/* Copies one word into `word` and returns the text after it, or NULL if a quote is left open. */
static const char *read_word(const char *text, char *word)
{
	char quote = 0;

	for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
		if (*text == quote)
			quote = 0;
		else if (!quote && (*text == '\'' || *text == '"'))
			quote = *text;
		else if (!quote && *text == '\\' && text[1])
			*word++ = *++text;
		else
			*word++ = *text;
	}
	*word = '\0';
	return quote ? NULL : text;
}

int strv_split_words(struct strv *list, const char *text, struct error *err)
{
	AUTO_FREE char *word = xstrdup(text);

	for (const char *rest = text; *rest;) {
		if (isspace((unsigned char)*rest)) {
			rest++;
			continue;
		}
		rest = read_word(rest, word);
		if (!rest)
			return fail(err, "a quote is not closed in \"%s\"", text);
		strv_add(list, word);
	}
	return 0;
}

static bool needs_quotes(const char *word)
{
	for (const char *c = word; *c; c++)
		if (!isalnum((unsigned char)*c) && !strchr("_-+=/.,:@%^", *c))
			return true;
	return !*word;
}

char *strv_join_words(const struct strv *list)
{
	char *text;
	size_t length;
	FILE *out = must(open_memstream(&text, &length));

	for (size_t i = 0; i < list->count; i++) {
		const char *quote = needs_quotes(list->items[i]) ? "'" : "";

		fprintf(out, "%s%s", i ? " " : "", quote);
		for (const char *c = list->items[i]; *c; c++) {
			if (*c == '\'')
				fputs("'\\''", out);
			else
				fputc(*c, out);
		}
		fputs(quote, out);
	}
	fclose(out);
	return must(text);
}
