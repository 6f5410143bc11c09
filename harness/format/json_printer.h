/* Prints indented JSON piece by piece, so that a long report is never in memory as a whole. */
#pragma once

#include <stdio.h>

#include "lib/util/json.h"

#define JSON_DIGITS 10

struct json_printer {
	FILE *out;
	size_t depth;
	bool empty; /* the open object or array has no member yet */
	json_t *texts; /* of values that printer_shared() has met */
};

/* `bracket` is one of {}[]. */
void printer_open(struct json_printer *printer, char bracket);
void printer_close(struct json_printer *printer, char bracket);
/* Starts an element, or with a key a member. The caller may print its value to `out` itself. */
void printer_next(struct json_printer *printer, const char *key);
void printer_value(struct json_printer *printer, const json_t *value);
/* Of a finite number. */
void printer_real(struct json_printer *printer, double value);
void printer_members(struct json_printer *printer, json_t *object);
/*
 * For an object whose parts, `levels` down, are often those of an earlier one. They must live as
 * long as the printer.
 */
void printer_shared(struct json_printer *printer, json_t *value, size_t levels);
void printer_free(struct json_printer *printer);
