/*
 * A cursor over JSON as contest writes it: compact, with plain keys and whole numbers. It builds
 * no tree, which is where jansson spends its time. It takes only what jansson would,
 * and by no means all of that: where it says no, jansson must be asked.
 */
#pragma once

#include <string.h>

#include "lib/util/json.h"

/* A piece of a longer text. */
struct span {
	const char *start;
	size_t size;
};

static inline struct span span_of(const char *text)
{
	return (struct span){ text, strlen(text) };
}

static inline bool span_is(struct span span, const char *text)
{
	return strncmp(span.start, text, span.size) == 0 && !text[span.size];
}

/* Whether it is printable ASCII that needs no escapes. */
bool scan_is_plain(const char *text);

/* Each of these moves *at past what it took. After a refusal, *at is of no more use. */

/* Only this one leaves *at in place if the text does not go on so. */
static inline bool scan_char(const char **at, char wanted)
{
	if (**at != wanted)
		return false;
	++*at;
	return true;
}

/* A string that is plain. */
bool scan_text(const char **at, struct span *text);
/* The same, and its colon. */
bool scan_key(const char **at, struct span *key);
/* 0 or more, of at most 18 digits; or null, which gives UNKNOWN. */
bool scan_counter(const char **at, int64_t *value);
/* An object of counters, or of arrays of them. jansson would write it back byte for byte. */
bool scan_counters(const char **at, struct span *whole);
/* Any value, read by jansson; or NULL. */
json_t *scan_value(const char **at);
/*
 * The same, but values with the same text are one value, so none may be changed. *known holds them
 * all, and may start as NULL.
 */
json_t *scan_shared(const char **at, json_t **known);
/* A new object of shared members. The one under `own_key`, if any, is such an object itself. */
json_t *scan_sharing(const char **at, json_t **known, const char *own_key);
