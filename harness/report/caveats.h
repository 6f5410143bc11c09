/* What a reader must know before trusting a figure: every caveat and fallback, for every format. */
#pragma once

#include "harness/report/document.h"
#include "harness/report/report.h"

#define QUICK_LOOK "quick look"
#define NOT_A_DISK "not a disk measurement"

/* Adds the short names of those that hold for this cell, such as QUICK_LOOK. */
void caveats_of_cell(const struct cell *cell, struct strv *names);
/*
 * Explains each that holds for some cell, once. The two lists may be one. `brief` keeps to those
 * that bear on the figures of a short report, and that its set-up does not tell.
 */
void caveats_explain(struct cells cells, bool brief, struct entries *grave, struct entries *others);
/* Such as "2 failed, 1 outlier"; or "". `brief` leaves out outliers and warnings. */
const char *caveats_remark(const struct cell *cell, bool brief);
/* How many of its samples something else on the machine disturbed. */
uint32_t cell_disturbed(const struct cell *cell);
