/*
 * Neutral names, such as HOST1 and DIR2, for what would tell who ran a benchmark and where.
 * Equal things get one name and different things never do. The functions return interned texts.
 */
#pragma once

#include <glib.h>

#include "lib/util/strv.h"

enum placeholder_kind {
	PLACEHOLDER_DIR,
	PLACEHOLDER_DEVICE,
	PLACEHOLDER_PATH,
	PLACEHOLDER_HOST,
	PLACEHOLDER_USER,
	PLACEHOLDER_ADDRESS,
	PLACEHOLDER_VALUE,
	PLACEHOLDER_KINDS,
};

struct placeholders {
	GHashTable *paths; /* the placeholders, by what they stand for */
	GHashTable *words;
	GHashTable *values; /* unlike words, these are not looked for in sentences */
	struct strv irregular_paths; /* relative, or with a space: no scan would find them whole */
	size_t counts[PLACEHOLDER_KINDS];
};

void placeholders_free(struct placeholders *known);
/* The kind counts only the first time. An empty text stays empty. */
const char *placeholder_of(struct placeholders *known, enum placeholder_kind kind,
			   const char *real);
/*
 * The same, but "." and the system's own files stay, and a relative path gets the placeholder of
 * the absolute one that it ends.
 */
const char *placeholder_of_path(struct placeholders *known, enum placeholder_kind kind,
				const char *path);
/* What that would return for a path which needs no new placeholder, or NULL. */
const char *placeholder_known(const struct placeholders *known, const char *path);
/* From now on the text counts as a path with that placeholder. */
void placeholder_alias(struct placeholders *known, const char *text, const char *name);
/* The text without the placeholders' numbers, which each report gives anew. */
const char *placeholders_unnumbered(const char *text);
/* The text with placeholders for its absolute paths and its network and mail addresses. */
const char *placeholders_in_value(struct placeholders *known, const char *text);
/* The same, and for the hosts and users that are known by now. */
const char *placeholders_in_message(struct placeholders *known, const char *text);
/* As for a value, and for the relative paths among a program's arguments. */
const char *placeholders_in_arguments(struct placeholders *known, const char *text);
/* Options as the kernel lists them. A value stays only if it is known to name nothing. */
const char *placeholders_in_mount_options(struct placeholders *known, const char *options);
