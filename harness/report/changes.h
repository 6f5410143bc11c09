/* A comparison in words and tables: what compare and ab print, and the verdict in a report. */
#pragma once

#include "harness/report/columns.h"
#include "harness/report/document.h"
#include "harness/stats/comparison.h"

#define CHANGES_CONVENTION                                                                     \
	"Change is new against old, as it is: + is a longer Time or a higher Ratio, which is " \
	"worse, and a faster load, which is better."

struct document document_of_comparison(const struct comparison *comparison);
/* Sets each further kernel of a run against its first. */
void add_verdict(const struct report *report, struct strv *sentences);
struct values changes_values(const struct match *match);
/* Adds the cells of one side that have no partner, each with all that it is matched on. */
void changes_unmatched(const struct comparison *comparison, const struct side *side,
		       struct strv *cells);
/* Adds lines such as "kernel vm dirty_ratio: 20 -> 10". */
void changes_between(const struct cell *old_cell, const struct cell *new_cell, struct strv *lines);
/* The same for all its cells. */
void changes_of_environment(const struct comparison *comparison, struct strv *lines);
/* Adds the file, date and version of each of a side's runs. */
void changes_runs(const struct comparison *comparison, const struct side *side, struct strv *runs);
