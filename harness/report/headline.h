/* What a page comes to, in a sentence or two that the statistics bear out. */
#pragma once

#include "harness/report/page.h"

char *headline_of(const struct page *page);
