/* What a reader must know before trusting a figure: every caveat and fallback, for every format. */
#pragma once

#include "harness/report/document.h"
#include "harness/report/report.h"

#define QUICK_LOOK "quick look"
#define NOT_A_DISK "not a disk measurement"

/* Adds the short names of those that hold for this cell, such as QUICK_LOOK. */
void caveats_of_line(const struct line *line, struct strv *names);
/* Explains each that holds for some line, once. The two lists may be one. */
void caveats_explain(const struct line *lines, size_t count, struct entries *grave,
		     struct entries *others);
/* The same, of those that bear on the figures of a short report and that its set-up does not tell.
 */
void caveats_explain_briefly(const struct line *lines, size_t count, struct entries *grave,
			     struct entries *others);
/* Only names them, for a comparison or a history. */
void caveats_add_names(const char *whose, const struct strv *names, struct entries *notes);
/* Adds why samples failed. `brief` leaves out those that were taken again. */
void caveats_add_failures(const struct line *lines, size_t count, bool brief,
			  struct entries *failures);
/* Such as "posted" or "2 failed, 1 outlier"; or "". `brief` leaves out outliers and warnings. */
const char *caveats_remark(const struct line *line, bool brief);
/* A cell's samples, and then the attempts that they replaced; NULL after the last. */
const struct sample *attempt_at(const struct cell *cell, size_t index);
/* "jfs under xtar_load, round 1, taken again". */
const char *attempt_name(const struct line *line, const struct sample *sample);
/* Quotes the log's first lines beneath the entry. */
void entry_quote_log(struct entry *entry, const char *log, size_t most);
