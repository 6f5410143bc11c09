/* Sentences on where a table's samples were taken: the job, the machine and the targets. */
#pragma once

#include "harness/report/page.h"

char *setting_of_job(const struct table *table);
/* Adds a paragraph for the job, and for each system, target and other source. */
void setting_of_page(const struct page *page, struct strv *paragraphs);
