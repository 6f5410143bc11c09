/* What the statistics say about one block of a table, in sentences. */
#pragma once

#include "harness/report/page.h"

/* Adds which rows differ, and the outliers that went into the means. */
void findings_of(const struct section *section, struct strv *sentences);
/* The rows that this one is known to differ from, either way, with "; " between them. */
char *findings_differs_from(const struct line *line);
/* "steal time; swapping". */
char *findings_disturbances(const struct cell *cell, const char *separator);
