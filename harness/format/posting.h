/* What mail and Markdown share: tables that each have their own titles, a legend, the commands. */
#pragma once

#include "harness/report/fields.h"
#include "harness/report/page.h"
#include "harness/report/sheet.h"

/* With no load there is no Ratio to have an interval, so Time's takes its place. */
struct fields posting_fields(const struct report *report, const struct section *section,
			     bool spread);
/* The rows' names, and then those columns. */
void posting_fill_sheet(const struct fields *fields, const struct page *page,
			const struct section *section, struct sheet *sheet);
/* Adds a paragraph for the columns of all those tables, and one for --explain or --fairness. */
void posting_legend(const struct report *report, const struct pages *pages, bool spread,
		    struct strv *paragraphs);
/* Adds the commands that repeat the runs, in lines of at most `width`. */
void posting_commands(const struct summary *summary, size_t width, struct strv *commands);
