/* The lines around a posted table: their quoting, and what they say about the table's load. */
#pragma once

#include "lib/util/base.h"

/* The line without its indentation, its "> > ", "| " or "Name> ", and a signed mail's "- ". */
const char *prose_unquoted(const char *line);

enum prose_kind {
	PROSE_RULE, /* or empty */
	PROSE_TITLE, /* a load's name, and little else */
	PROSE_HEADING, /* short, or ending in a colon */
	PROSE_COLUMN_TITLES, /* of some other table */
	PROSE_SENTENCE,
};

struct prose {
	enum prose_kind kind;
	const char *load; /* the first that it names, or NULL */
	bool several_loads;
};

struct prose prose_of(const char *line);
/* The load of that name, interned, or NULL. Early releases had others, such as tar_load. */
const char *prose_load_named(const char *text, size_t length);
