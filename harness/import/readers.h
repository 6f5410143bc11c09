/* Readers that input.c chooses between, by a file's contents. */
#pragma once

#include "harness/import/posted_runs.h"
#include "lib/util/textfile.h"

/* mail.c: each line of `text` has the number in `raw` at which it, or its attachment, starts. */
int mail_unwrap(const struct text_lines *raw, const char *name, struct text_lines *text,
		struct error *err);

/* posted.c: fails if there is no table. Warns of whatever looks like a row and is left out. */
int posted_read(struct results *results, const struct text_lines *lines, const char *name,
		struct error *err);
/* postmark.c and csv.c: these empty the lines that they have read. */
int postmark_take_reports(struct posted_runs *runs, struct text_lines *lines, struct error *err);
int csv_take_rows(struct posted_runs *runs, struct text_lines *lines, struct error *err);
