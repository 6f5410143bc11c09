/* A document's charts as HTML and SVG. */
#pragma once

#include <stdio.h>

#include "harness/report/document.h"

/* Points, bars, spreads and stacks: rows along one axis. */
void html_rows(const struct chart *chart, FILE *out);
void html_scatter(const struct chart *chart, FILE *out);
void html_heat_map(const struct chart *chart, FILE *out);
void html_timelines(const struct chart *chart, FILE *out);
void html_flame_graph(const struct chart *chart, FILE *out);
void html_legend(const struct chart *chart, FILE *out);
