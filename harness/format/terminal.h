/* What the terminal can show. Output to anything else never depends on the environment. */
#pragma once

#include <stdio.h>

#include "lib/util/base.h"

struct terminal {
	bool present;
	bool colour;
	bool utf8;
	size_t width; /* SIZE_MAX if it is none */
};

struct terminal terminal_of(FILE *out);
