/*
 * Text into HTML, and the shapes that tell things apart without colour. Whatever comes
 * from a results file reaches the page through these functions, or not at all.
 */
#pragma once

#include <stdio.h>

#include "harness/report/document.h"

/* Fit for an element or a quoted attribute. Control characters and stray bytes are spelled \xNN. */
void html_text(FILE *out, const char *text);
/* A whole element, unless `text` is NULL. `tag` is trusted, and may have attributes. */
void html_element(FILE *out, const char *tag, const char *text);

/* An element for each text. */
void html_elements(FILE *out, const char *tag, const struct strv *texts);

/* The number in the class, "s0" and so on, that gives a series its colour. */
size_t svg_colour(size_t series);
/* Around a point whose x is in `unit`, which is "%" or "". */
void svg_marker(FILE *out, size_t series, double x, const char *unit, double y);
/* A small picture of its own, to stand in front of a name. */
void svg_marker_key(FILE *out, size_t series);

/* Points, bars, spreads and stacks. */
void html_rows(const struct chart *chart, FILE *out);
void html_scatter(const struct chart *chart, FILE *out);
void html_history(const struct chart *chart, FILE *out);
void html_heat_map(const struct chart *chart, FILE *out);
void html_legend(const struct chart *chart, FILE *out);
