/* A growing list of strings that owns them. Once it has an item, items[count] is NULL. */
#pragma once

#include "lib/util/error.h"

struct strv {
	char **items;
	size_t count;
};

#define AUTO_STRV __attribute__((cleanup(strv_free)))

void strv_add(struct strv *list, const char *text);
void strv_addf(struct strv *list, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds an allocated string and takes it over. */
void strv_take(struct strv *list, char *text);
void strv_add_once(struct strv *list, const char *text);
void strv_extend(struct strv *list, const struct strv *more);
bool strv_has(const struct strv *list, const char *text);
void strv_sort(struct strv *list);
char *strv_join(const struct strv *list, const char *separator);
/* "a, b and c". */
char *strv_join_prose(const struct strv *list);
void strv_free(struct strv *list);

/* Adds the pieces of text between separators, leaving out empty ones. */
void strv_split(struct strv *list, const char *text, const char *separators);
/* The same, with white space cut from both ends of each piece first. */
void strv_split_trimmed(struct strv *list, const char *text, const char *separators);
/* Adds words as a shell would split them at spaces and quotes, but expands nothing. */
int strv_split_words(struct strv *list, const char *text, struct error *err);
/* The inverse: one line that a shell reads back as these words. */
char *strv_join_words(const struct strv *list);
