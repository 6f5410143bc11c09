/* Text into HTML. Whatever comes from a results file reaches the page through these, or not at all.
 */
#pragma once

#include <stdio.h>

#include "harness/report/sheet.h"

/* Fit for an element or a quoted attribute. Control characters and stray bytes are spelled \xNN. */
void html_text(FILE *out, const char *text);
/* A whole element around the text. `tag` is trusted, and may have attributes: "p class=hint". */
void html_element(FILE *out, const char *tag, const char *text);
void html_elementf(FILE *out, const char *tag, const char *format, ...) PRINTF_LIKE(3, 4);
/* An element for each text. */
void html_elements(FILE *out, const char *tag, const struct strv *texts);
/* The first cell is the row's title. With `titles`, all are. `alignments` has l or r for each. */
void html_table_row(FILE *out, const struct strv *cells, const char *alignments, bool titles);
/* As a table, without its notes. */
void html_sheet(FILE *out, const struct sheet *sheet);
