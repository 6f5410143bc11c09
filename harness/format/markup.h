/* Any text as Markdown that shows just that text, on GitHub and GitLab too. */
#pragma once

#include "lib/util/base.h"

/* For a heading, a paragraph or an item of a list. */
char *markup_prose(const char *text);
/* For a table's cell, without the spaces at its ends. */
char *markup_cell(const char *text);
