/* Finding contest's tables in a mail or in pasted text, among prose and other tables. */
#pragma once

#include "harness/record/results.h"
#include "lib/util/textfile.h"

/* Fails if there is no table. Whatever looks like a row and is left out gets a warning. */
int posted_read(struct results *results, const struct text_lines *lines, const char *name,
		struct error *err);
