/*
 * The columns that a report shows: those of the tables for people, which have short names such as
 * "time", and any of CSV's, by its key. Every format takes either kind of name.
 */
#pragma once

#include "harness/report/columns.h"
#include "harness/report/report.h"

struct field {
	char *name;
	const struct usual *usual; /* NULL unless it has a short name */
	const struct column *column; /* NULL for a job's own; for an interval, its low end */
};

struct fields {
	struct field *items;
	size_t count;
};

#define AUTO_FIELDS __attribute__((cleanup(fields_free)))

void fields_free(struct fields *fields);
/* Adds the keys of the jobs' own columns. */
void fields_own_keys(const struct report *report, struct strv *keys);
/* Adds the one that a user means; or fails with those that there are. */
int fields_add_typed(struct fields *fields, const char *option, const char *typed,
		     const struct report_request *request, const struct strv *own_keys,
		     struct error *err);

int column_choice_parse(const struct report_request *request, const struct strv *own_keys,
			struct column_choice *choice, struct error *err);
void column_choice_free(struct column_choice *choice);

/* The classic table's, which each format follows with an interval. */
#define USUAL_FIELDS "runs time cpu loads lcpu ratio"
/* `usual` has names with spaces between them. The row's name and the remarks are not among them. */
struct fields fields_for_people(const struct report *report, const char *usual);
/* Each is named by its key. */
struct fields fields_for_scripts(const struct report *report);
bool fields_have(const struct fields *fields, const char *name);
/* What the columns mean, as one paragraph. */
char *fields_legend(const struct fields *fields);

const char *field_title(const struct field *field);
/* l or r. */
char field_alignment(const struct field *field);
bool field_is_interval(const struct field *field);
/* NaN if it is unknown, or text. */
double field_number(const struct field *field, const struct line *line);
char *field_shown(const struct field *field, const struct line *line);
