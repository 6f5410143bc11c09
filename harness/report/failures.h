/* The void samples of a page, each with its cause, and with the console if a guest failed. */
#pragma once

#include "harness/report/page.h"

struct failures {
	struct strv sentences; /* past a limit, the last one counts the rest */
	struct strv consoles; /* one for each sentence: printable lines, or "" */
};

#define AUTO_FAILURES __attribute__((cleanup(failures_free)))

/* Without `all`, only the failures of guests and disks, and not those of jobs and loads. */
struct failures failures_of(const struct page *page, bool all);
void failures_free(struct failures *failures);
