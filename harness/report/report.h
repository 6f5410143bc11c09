/* The output formats. Each prints a summary of results files, and sees nothing else. */
#pragma once

#include <stdio.h>

#include "harness/stats/summary.h"

struct format {
	const char *name;
	const char *summary;
	void (*print)(const struct summary *summary, FILE *out);
};

#define FORMATS_HELP "text (default), classic, csv or json"

extern const struct format formats[];
extern const size_t formats_count;

/* NULL names the default. */
const struct format *format_find(const char *name, struct error *err);
/* Reads the files, and prints warnings on standard error. */
int report_read(struct results *results, const struct strv *paths, struct error *err);
/* The same, and prints their report on standard output. */
int report_print(const struct format *format, const struct strv *paths, struct error *err);

void report_text(const struct summary *summary, FILE *out);
void report_classic(const struct summary *summary, FILE *out);
void report_csv(const struct summary *summary, FILE *out);
void report_json(const struct summary *summary, FILE *out);
