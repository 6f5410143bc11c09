/* The shapes and patterns that tell things apart without colour. html_style.css colours them. */
#pragma once

#include <stdio.h>

#include "lib/util/base.h"

/* So many series have a marker of their own. Later ones repeat them. */
#define SVG_MARKERS 12

enum fill {
	FILL_SOLID,
	FILL_STRIPED,
	FILL_DOTTED,
	FILL_CROSSED,
	FILL_PALE,
	FILLS,
};

/* Once in a page, for the fills to refer to. */
void svg_define_patterns(FILE *out);
/* The number in the class, "s0" and so on, that gives a series its colour. */
size_t svg_colour(size_t series);
/* Around a point whose x is in `unit`, which is "%" or "". */
void svg_marker(FILE *out, size_t series, double x, const char *unit, double y);
/* Small pictures of their own, to stand in front of a name. */
void svg_marker_key(FILE *out, size_t series);
void svg_fill_key(FILE *out, enum fill fill);
