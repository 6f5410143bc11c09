#include "lib/util/strv.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#define NEEDS_NO_QUOTES G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-+=/.,:@%^"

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
	return list->count && g_strv_contains((const void *)list->items, text);
}

static int by_text(const void *first, const void *second)
{
	return strcmp(*(char *const *)first, *(char *const *)second);
}

void strv_sort(struct strv *list)
{
	if (list->count)
		qsort(list->items, list->count, sizeof(char *), by_text);
}

char *strv_join(const struct strv *list, const char *separator)
{
	GString *text = g_string_new("");

	for (size_t i = 0; i < list->count; i++)
		g_string_append(g_string_append(text, i ? separator : ""), list->items[i]);
	return g_string_free(text, false);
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
	g_auto(GStrv) pieces = g_strsplit_set(text, separators, -1);

	for (char **piece = pieces; *piece; piece++)
		if (**piece)
			strv_add(list, *piece);
}

void strv_split_trimmed(struct strv *list, const char *text, const char *separators)
{
	g_auto(GStrv) pieces = g_strsplit_set(text, separators, -1);

	for (char **piece = pieces; *piece; piece++)
		if (*g_strstrip(*piece))
			strv_add(list, *piece);
}

int strv_split_words(struct strv *list, const char *text, struct error *err)
{
	g_autoptr(GError) problem = NULL;
	g_auto(GStrv) words = NULL;
	int count = 0;

	if (!g_shell_parse_argv(text, &count, &words, &problem) &&
	    problem->code != G_SHELL_ERROR_EMPTY_STRING)
		return fail(err, "a quote is not closed in \"%s\"", text);
	strv_extend(list, &(struct strv){ words, (size_t)count });
	return 0;
}

char *strv_join_words(const struct strv *list)
{
	AUTO_STRV struct strv quoted = { 0 };

	for (size_t i = 0; i < list->count; i++) {
		const char *word = list->items[i];
		const bool plain = *word && !word[strspn(word, NEEDS_NO_QUOTES)];

		strv_take(&quoted, plain ? xstrdup(word) : g_shell_quote(word));
	}
	return strv_join(&quoted, " ");
}
