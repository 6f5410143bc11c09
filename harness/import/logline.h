/* One line of a contest 0.61 log: a sample in 13 fields, with times in whole seconds. */
#pragma once

#include "harness/record/sample.h"

enum log_field {
	LOG_USER,
	LOG_SYSTEM,
	LOG_WALL,
	LOG_MINOR_FAULTS,
	LOG_MAJOR_FAULTS,
	LOG_USAGE_FIELDS,
};

struct logline {
	const char *label; /* the texts are interned */
	const char *load; /* in today's spelling */
	int64_t job[LOG_USAGE_FIELDS];
	int64_t background[LOG_USAGE_FIELDS];
	int64_t progress; /* hundredths of a pass */
};

int logline_parse(const char *text, struct logline *line, struct error *err);
/* Returns the log's line, without a newline. */
char *logline_text(const struct logline *line);

/* Rounds the sample's figures. What is unknown becomes 0, for which the format has no other way. */
struct logline logline_of_sample(const char *label, const char *load, const struct sample *sample);
struct sample logline_to_sample(const struct logline *line);
