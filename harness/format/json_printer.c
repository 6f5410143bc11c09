#include "harness/format/json_printer.h"

#include <stdlib.h>
#include <string.h>

#include "lib/util/jsonscan.h"

#define INDENT 2

static void start_line(const struct json_printer *printer)
{
	static const char start[] = "\n                ";

	fwrite_unlocked(start, 1, min_u64(1 + INDENT * printer->depth, strlen(start)),
			printer->out);
}

void printer_open(struct json_printer *printer, char bracket)
{
	putc_unlocked(bracket, printer->out);
	printer->depth++;
	printer->empty = true;
}

void printer_close(struct json_printer *printer, char bracket)
{
	printer->depth--;
	if (!printer->empty)
		start_line(printer);
	putc_unlocked(bracket, printer->out);
	printer->empty = false;
}

static char *text_of(const json_t *value)
{
	return must(
		json_dumps(value ? value : json_null(), JSON_ENCODE_ANY | JSON_INDENT(INDENT) |
								JSON_REAL_PRECISION(JSON_DIGITS)));
}

static void print_indented(const struct json_printer *printer, const char *text)
{
	for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
		fwrite_unlocked(text, 1, (size_t)(end - text), printer->out);
		start_line(printer);
	}
	fputs_unlocked(text, printer->out);
}

void printer_value(struct json_printer *printer, const json_t *value)
{
	AUTO_FREE char *text = text_of(value);

	print_indented(printer, text);
}

void printer_real(struct json_printer *printer, double value)
{
	char text[32];
	json_auto_t *real = NULL;

	/* jansson has its own ways with whole numbers and exponents. */
	snprintf(text, sizeof(text), "%.*g", JSON_DIGITS, value);
	if (strchr(text, '.') && !strchr(text, 'e')) {
		fputs_unlocked(text, printer->out);
		return;
	}
	real = must(json_real(value));
	printer_value(printer, real);
}

static void print_key(struct json_printer *printer, const char *key)
{
	if (scan_is_plain(key)) {
		putc_unlocked('"', printer->out);
		fputs_unlocked(key, printer->out);
		putc_unlocked('"', printer->out);
	} else {
		json_auto_t *name = must(json_string(key));

		printer_value(printer, name);
	}
	fputs_unlocked(": ", printer->out);
}

void printer_next(struct json_printer *printer, const char *key)
{
	if (!printer->empty)
		putc_unlocked(',', printer->out);
	printer->empty = false;
	start_line(printer);
	if (key)
		print_key(printer, key);
}

void printer_members(struct json_printer *printer, json_t *object)
{
	const char *key;
	json_t *value;

	json_object_foreach(object, key, value) {
		printer_next(printer, key);
		printer_value(printer, value);
	}
}

static void print_remembered(struct json_printer *printer, const json_t *value)
{
	const uintptr_t address = (uintptr_t)value;
	const json_t *known = memo_get(printer->texts, &address, sizeof(address));

	if (!known) {
		AUTO_FREE char *text = text_of(value);

		known = memo_put(&printer->texts, &address, sizeof(address),
				 json_string_nocheck(text));
	}
	print_indented(printer, json_string_value(known));
}

void printer_shared(struct json_printer *printer, json_t *value, size_t levels)
{
	const char *key;
	json_t *member;

	if (!levels || !json_is_object(value)) {
		print_remembered(printer, value);
		return;
	}
	printer_open(printer, '{');
	json_object_foreach(value, key, member) {
		printer_next(printer, key);
		printer_shared(printer, member, levels - 1);
	}
	printer_close(printer, '}');
}

void printer_free(struct json_printer *printer)
{
	json_decref(printer->texts);
}
