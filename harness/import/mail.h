/* The text of a saved mail or mailbox, without its MIME wrapping. Other text passes unchanged. */
#pragma once

#include "lib/util/textfile.h"

/* Each line of `text` keeps the number of the line of `raw` where it, or its attachment, starts. */
int mail_unwrap(const struct text_lines *raw, const char *name, struct text_lines *text,
		struct error *err);
