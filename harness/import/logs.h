/* The logs of contest 0.61, one file for each load: reading them as samples, and adding to them. */
#pragma once

#include "harness/import/logline.h"
#include "harness/record/results.h"
#include "lib/util/textfile.h"

#define LOG_EXTENSION ".log"

/* The logs of one directory, which are one machine's. */
struct log_source {
	const char *name; /* as it was given; these two are interned */
	const char *resolved;
	struct logline *lines;
	size_t count;
};

struct logs {
	struct log_source *sources;
	size_t count;
};

/* Whether the file is named for a load, as io_load.log is. */
bool logs_name_fits(const char *path);
/* Whether the first line, or the last, is a log's. */
bool logs_text_fits(const struct text_lines *lines);
/* Reads a log into `logs`. Only its warnings and counts go to `results` yet. */
int logs_read(struct logs *logs, const struct text_lines *lines, const char *name,
	      struct results *results, struct error *err);
/* Adds a run for each directory, without the lines whose samples the results have already. */
void logs_import(struct logs *logs, struct results *results);
void logs_free(struct logs *logs);

/* Fails unless the file is missing, or is a log that can be written. Touches nothing. */
int logs_check(const char *path, struct error *err);
int logs_append(const char *path, const struct logline *line, struct error *err);
